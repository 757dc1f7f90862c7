package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func validateUploadDir(dir string, explain func(*SettingError) string) error {
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return explained(explain, SettingError{Setting: SettingUploadDir, Invalid: true, Problem: dir + " is not a folder; name the one that holds the files to upload"})
	}
	return nil
}

// resolveUploads returns the real paths of files within dir. Its errors go to
// the agent, so they name no local path, and do not tell a missing file from
// one outside.
func resolveUploads(dir string, paths []string) ([]string, error) {
	root, err := realPath(dir)
	if err != nil {
		return nil, errors.New("the upload folder cannot be read")
	}
	resolved := make([]string, len(paths))
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		if resolved[i], err = realPath(path); err != nil || !isFileWithin(root, resolved[i]) {
			return nil, fmt.Errorf("%s is not a file in the upload folder", quote(filepath.Base(path)))
		}
	}
	return resolved, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func isFileWithin(root, path string) bool {
	relative, err := filepath.Rel(root, path)
	if err != nil || !filepath.IsLocal(relative) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
