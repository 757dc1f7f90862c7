package program

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/textfile"
)

func (r *run) getenv(name string) string {
	for _, variable := range slices.Backward(r.Environ) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// readDotenv returns "" if the folder has no .env that can be read.
func readDotenv(dir string) string {
	const maxSize = 1 << 20
	text, _ := textfile.Read(filepath.Join(dir, ".env"), maxSize)
	return text
}

// environment returns the variables of one start of the program. A later one wins.
func (in *instance) environment() []string {
	variables := slices.Concat(in.Environ, in.folder.Variables(in.getenv))
	for i, upstream := range in.upstreams {
		variables = append(variables, upstream.Variable+"="+in.server.modelURL(in.token)+strconv.Itoa(i))
	}
	return variables
}
