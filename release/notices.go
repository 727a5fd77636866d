package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents|third.party.licen[cs]e)`)

// The Mozilla Public License asks that a binary's users be told where its source is.
const noticesHead = `Accrual's binary holds Go's standard library and the modules below, unchanged.
Each is under its own licence. The source of MODULE@VERSION is linked from
https://pkg.go.dev/MODULE@VERSION, and "go mod download MODULE@VERSION" fetches it.

`

// notices joins the licences of the code in the binary, which ask to go with it.
func notices(source string, env []string) ([]byte, error) {
	listed, listErr := run(source, env, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}", "./cmd/accrual")
	goRoot, err := run(source, env, "go", "env", "GOROOT")
	if err := errors.Join(listErr, err); err != nil {
		return nil, err
	}
	roots, packages := map[string]string{"Go": goRoot}, map[string][]string{"Go": {"."}}
	for line := range strings.SplitSeq(listed, "\n") {
		if fields := strings.Split(line, "\t"); len(fields) == 3 {
			name, root := fields[0], fields[1]
			roots[name], packages[name] = root, append(packages[name], "."+filepath.ToSlash(strings.TrimPrefix(fields[2], root)))
		}
	}
	text := bytes.NewBufferString(noticesHead)
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		found, err := licences(os.DirFS(roots[name]), packages[name])
		if len(found) == 0 || err != nil {
			return nil, errors.Join(fmt.Errorf("the licence of %s cannot be read in %s", name, roots[name]), err)
		}
		fmt.Fprintf(text, "######## %s\n\n", name)
		for _, licence := range slices.Sorted(maps.Keys(found)) {
			fmt.Fprintf(text, "---- %s\n\n%s\n", licence, found[licence])
		}
	}
	return text.Bytes(), nil
}

// licences reads those from each package's folder up to the module's, since a module
// keeps the licence of code that it copied beside that code.
func licences(tree fs.FS, packages []string) (map[string][]byte, error) {
	found, above := map[string][]byte{}, map[string]bool{".": true}
	for _, dir := range packages {
		for dir = path.Clean(dir); !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	return found, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		named := slices.ContainsFunc(strings.Split(name, "/"), licenceName.MatchString)
		switch {
		case err != nil:
		case entry.IsDir() && !named && !above[name]:
			return fs.SkipDir
		case !entry.IsDir() && named && path.Ext(name) != ".go":
			found[name], err = fs.ReadFile(tree, name)
		}
		return err
	})
}
