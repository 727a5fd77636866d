package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/bundle"
)

const (
	// maxDepth is how many folders below the models folder a recipe may lie.
	maxDepth = 3
	// maxEntries bounds the files and folders that one look takes in.
	maxEntries = 20_000
)

var (
	// unfinished are the endings of files and folders that are on their way in or out.
	unfinished = []string{".tmp", ".part", ".partial", ".filepart", ".crdownload", ".swp", ".bak", "~", "lost+found"}
	// notModels are the endings of notes, data and scripts.
	notModels = []string{".md", ".csv", ".tsv", ".xlsx", ".html", ".pdf", ".png", ".log", ".py", ".r", ".ipynb", ".sh", ".sha256", "readme", "readme.txt", "license"}
)

func endsInAny(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(name, end) })
}

// listing is what one look at the models folder found.
type listing struct {
	recipes []string
	// bare holds the other files at the top of the folder.
	bare []string
	// strays holds one file of each folder that has files and no recipe.
	strays  []string
	unread  []unread
	entries int
}

// walk follows symbolic links, as a Kubernetes volume needs.
func (l *listing) walk(dir string, depth int, underRecipe bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if l.entries += len(entries); l.entries > maxEntries {
		return fmt.Errorf("the models folder holds over %d files", maxEntries)
	}
	var folders, others []string
	for _, entry := range entries {
		path, name := filepath.Join(dir, entry.Name()), strings.ToLower(entry.Name())
		if strings.HasPrefix(name, ".") || endsInAny(name, unfinished) {
			continue
		}
		isDir := entry.IsDir()
		if entry.Type() == os.ModeSymlink {
			info, err := os.Stat(path)
			isDir = err == nil && info.IsDir()
		}
		switch {
		case isDir:
			folders = append(folders, path)
		case bundle.IsRecipe(path):
			l.recipes, underRecipe = append(l.recipes, path), true
		case !endsInAny(name, notModels):
			others = append(others, path)
		}
	}
	if depth == 0 {
		l.bare = others
	} else if !underRecipe && others != nil {
		l.strays = append(l.strays, others[0])
	}
	if depth == maxDepth {
		return nil
	}
	for _, folder := range folders {
		if err := l.walk(folder, depth+1, underRecipe && depth > 0); err != nil {
			l.unread = append(l.unread, unread{folder, err})
		}
	}
	return nil
}

// unread is a folder that could not be listed.
type unread struct {
	path string
	err  error
}

// hides reports whether path lies in a folder that could not be listed.
func (l *listing) hides(path string) bool {
	return slices.ContainsFunc(l.unread, func(u unread) bool {
		return !os.IsNotExist(u.err) && strings.HasPrefix(path, u.path+string(filepath.Separator))
	})
}
