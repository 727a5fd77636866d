package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"debug/buildinfo"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const readable, runnable = 0o644, 0o755

// shipped goes beside the binary: the manual, and what it has a user read or run.
var shipped = []string{"LICENSE", "README.md", "CHANGELOG.md", "docs", "deploy", "examples", "proto"}

// outwardLink leads from a page of the manual to a file elsewhere in the tree.
var outwardLink = regexp.MustCompile(`\]\(\.\./([^)#]+)`)

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// archive builds for OS/ARCH, and learns the version.
func (s *source) archive(target, scratch string) (name string, _ []byte, _ error) {
	system, arch, ok := strings.Cut(target, "/")
	if !ok {
		return "", nil, errors.New("a target is OS/ARCH, such as linux/amd64")
	}
	program, suffix, pack := "accrual", ".tar.gz", packTar
	if system == "windows" {
		program, suffix, pack = "accrual.exe", ".zip", packZip
	}
	// These would otherwise be the builder's own.
	env := []string{"GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off", "GOEXPERIMENT=", "GOFIPS140=off"}
	built := filepath.Join(scratch, program)
	if _, err := run(s.dir, env, "go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", built, "./cmd/accrual"); err != nil {
		return "", nil, err
	}
	info, err := buildinfo.ReadFile(built)
	if err != nil {
		return "", nil, err
	}
	s.version = info.Main.Version
	binary, binaryErr := os.ReadFile(built)
	notices, noticesErr := notices(s.dir, env)
	files, err := manual(os.DirFS(s.dir))
	if err := errors.Join(binaryErr, noticesErr, err); err != nil {
		return "", nil, err
	}
	files = append(files, file{"THIRD-PARTY.txt", readable, notices}, file{program, runnable, binary})
	name = strings.Join([]string{"accrual", strings.TrimPrefix(s.version, "v"), system, arch}, "_")
	for i := range files {
		files[i].name = path.Join(name, files[i].name)
	}
	content, err := pack(files, s.time)
	return name + suffix, content, err
}

// manual also has each file that a page links to, such as a mapping to copy.
func manual(tree fs.FS) (files []file, _ error) {
	paths, taken := slices.Clone(shipped), map[string]bool{}
	for i := 0; i < len(paths); i++ {
		err := fs.WalkDir(tree, paths[i], func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || taken[name] {
				return err
			}
			content, err := fs.ReadFile(tree, name)
			files, taken[name] = append(files, file{name, readable, content}), true
			if path.Dir(name) == "docs" {
				for _, link := range outwardLink.FindAllSubmatch(content, -1) {
					paths = append(paths, string(link[1]))
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func packTar(files []file, modified time.Time) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.content)), ModTime: modified}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return out.Bytes(), err
}

func packZip(files []file, modified time.Time) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(f.content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
