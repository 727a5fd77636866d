package main

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	versionLine = regexp.MustCompile(`(?m)^version = .*$`)
	// goVersion is a release, perhaps its alpha, beta or candidate, and perhaps a later commit.
	goVersion = regexp.MustCompile(`^v(\d+\.\d+\.\d+)(?:-(alpha|beta|rc)\.?(\d+))?(?:(?:-|-0\.|\.0\.)(\d{14})-([0-9a-f]{12}))?$`)
)

// pythonVersion spells a Go module's version as PEP 440 does, and keeps their order.
func pythonVersion(version string) (string, error) {
	m := goVersion.FindStringSubmatch(version)
	if m == nil {
		return "", fmt.Errorf("the version %s has no spelling in Python: tag the commit as v1.2.3 or v1.2.3-rc.1", version)
	}
	spelt := m[1] + strings.NewReplacer("alpha", "a", "beta", "b").Replace(m[2]) + m[3]
	if m[4] == "" {
		return spelt, nil
	}
	if m[2] != "" {
		spelt += ".post0"
	}
	return spelt + ".dev" + m[4] + "+g" + m[5], nil
}

// checkPython finds before minutes of compiling that the wheel could not be built.
func checkPython(python string) error {
	const script = `from importlib.metadata import version; version("pip"); print(version("setuptools").split(".")[0])`
	major, err := run("", nil, python, "-c", script)
	if n, _ := strconv.Atoi(major); n < 77 {
		return errors.Join(fmt.Errorf("the wheel needs pip and setuptools 77 or later: install them in %s, or name another with --python", python), err)
	}
	return nil
}

// wheel changes the clone, and so comes after the archives.
func (s *source) wheel(python, scratch string) (name string, _ []byte, _ error) {
	version, err := pythonVersion(s.version)
	if err != nil {
		return "", nil, err
	}
	dir, out := filepath.Join(s.dir, "python"), filepath.Join(scratch, "wheel")
	project, err := os.ReadFile(filepath.Join(dir, "pyproject.toml"))
	if err != nil {
		return "", nil, err
	}
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, "pyproject.toml"), versionLine.ReplaceAll(project, fmt.Appendf(nil, "version = %q", version)), readable),
		os.Rename(filepath.Join(s.dir, "LICENSE"), filepath.Join(dir, "LICENSE")))
	if err == nil {
		_, err = run("", nil, python, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", out, dir)
	}
	if err != nil {
		return "", nil, err
	}
	// It is packed again, since setuptools keeps the builder's clock and umask.
	name = "accrual-" + version + "-py3-none-any.whl"
	built, err := zip.OpenReader(filepath.Join(out, name))
	if err != nil {
		return "", nil, err
	}
	defer built.Close()
	files := make([]file, len(built.File))
	for i, f := range built.File {
		content, err := fs.ReadFile(built, f.Name)
		if err != nil {
			return "", nil, err
		}
		files[i] = file{f.Name, readable, content}
	}
	content, err := packZip(files, s.time)
	return name, content, err
}
