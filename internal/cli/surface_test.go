package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tabstep/tabstep/internal/diff"
	"github.com/tabstep/tabstep/internal/eval"
	"github.com/tabstep/tabstep/session"
)

const module = "github.com/tabstep/tabstep"

// The listing is what users may rely on. A line may be added, but never changed or removed.
func TestGeneratedListingOfThePublicSurface(t *testing.T) {
	lines := slices.Concat(flagListing(), jsonListing(), apiListing(t))
	slices.Sort(lines)
	matchesFile(t, "testdata/surface.txt", strings.Join(slices.Compact(lines), "\n")+"\n")
}

func flagListing() (lines []string) {
	walk(commandTree(), func(cmd *cobra.Command) {
		lines = append(lines, "command "+cmd.UseLine())
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("flag %s %s = %q", cmd.CommandPath(), flagRow(flag).name, flag.DefValue))
			for _, word := range choicesOf(flag) {
				lines = append(lines, fmt.Sprintf("choice --%s %s", flag.Name, word))
			}
		})
	})
	for _, key := range configKeys() {
		lines = append(lines, "setting "+key)
	}
	return append(lines, "variable "+homeVariable, "variable "+tokenVariable)
}

// jsonListing starts from each type that a --json prints.
func jsonListing() []string {
	fields := map[string]bool{}
	var list func(owner string, of reflect.Type)
	list = func(owner string, of reflect.Type) {
		for field := range of.Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			inner, shape := field.Type, ""
			for ; inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice; inner = inner.Elem() {
				if inner.Kind() == reflect.Slice {
					shape += "[]"
				}
			}
			switch {
			case name == "-" || !field.IsExported():
				continue
			case field.Anonymous && name == "":
				list(owner, inner)
				continue
			case inner.Kind() != reflect.Struct:
				shape += inner.Kind().String()
			case inner.PkgPath() == "time":
				shape += "time"
			default:
				shape += inner.Name()
				list(inner.Name(), inner)
			}
			fields[strings.TrimSpace(fmt.Sprintf("json %s.%s %s %s", owner, name, shape, options))] = true
		}
	}
	list("run", reflect.TypeFor[event]())
	list("show", reflect.TypeFor[session.Recording]())
	list("ls", reflect.TypeFor[session.ListedRun]())
	list("status", reflect.TypeFor[runStatus]())
	list("diff", reflect.TypeFor[diff.Report]())
	list("eval", reflect.TypeFor[eval.Report]())
	return slices.Collect(maps.Keys(fields))
}

type goPackage struct {
	ImportPath, Name, Dir string
	GoFiles, Imports      []string
}

// path is the package's place in the module.
func (p goPackage) path() string { return strings.TrimPrefix(p.ImportPath, module+"/") }

func (p goPackage) isPublic() bool {
	return p.Name != "main" && !strings.Contains(p.ImportPath, "/internal/")
}

func packages(t *testing.T) (all []goPackage) {
	t.Helper()
	listed, err := exec.Command("go", "list", "-json=ImportPath,Name,Dir,GoFiles,Imports", "../../...").Output()
	for decoder := json.NewDecoder(bytes.NewReader(listed)); err == nil && decoder.More(); {
		all = append(all, goPackage{})
		err = decoder.Decode(&all[len(all)-1])
	}
	if err != nil || len(all) == 0 {
		t.Fatalf("go list: %v", err)
	}
	return all
}

func apiListing(t *testing.T) (lines []string) {
	for _, p := range packages(t) {
		for _, name := range p.GoFiles {
			if !p.isPublic() {
				break
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for _, line := range exported(file) {
				lines = append(lines, "go "+p.path()+": "+line)
			}
		}
	}
	return lines
}

func exported(file *ast.File) (lines []string) {
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			receiver := ""
			if declaration.Recv != nil {
				receiver = types.ExprString(declaration.Recv.List[0].Type) + "."
			}
			if declaration.Name.IsExported() && (receiver == "" || ast.IsExported(strings.TrimPrefix(receiver, "*"))) {
				lines = append(lines, "func "+receiver+declaration.Name.Name+strings.TrimPrefix(types.ExprString(declaration.Type), "func"))
			}
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				lines = append(lines, exportedSpec(declaration.Tok, spec)...)
			}
		}
	}
	return lines
}

func exportedSpec(keyword token.Token, spec ast.Spec) (lines []string) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for i, name := range spec.Names {
			line := keyword.String() + " " + name.Name
			if spec.Type != nil {
				line += " " + types.ExprString(spec.Type)
				if keyword == token.CONST && i < len(spec.Values) {
					line += " = " + types.ExprString(spec.Values[i])
				}
			}
			if name.IsExported() {
				lines = append(lines, line)
			}
		}
	case *ast.TypeSpec:
		if spec.Name.IsExported() {
			return exportedType("type "+spec.Name.Name, spec.Type)
		}
	}
	return lines
}

func exportedType(head string, body ast.Expr) []string {
	var members *ast.FieldList
	switch body := body.(type) {
	case *ast.StructType:
		head, members = head+" struct", body.Fields
	case *ast.InterfaceType:
		head, members = head+" interface", body.Methods
	default:
		return []string{head + " " + types.ExprString(body)}
	}
	lines := []string{head}
	for _, member := range members.List {
		memberType := types.ExprString(member.Type)
		if member.Names == nil && ast.IsExported(memberType[strings.LastIndexAny(memberType, "*.")+1:]) {
			lines = append(lines, head+", embedded "+memberType)
		}
		for _, name := range member.Names {
			if name.IsExported() {
				lines = append(lines, head+", "+name.Name+" "+memberType)
			}
		}
	}
	return lines
}
