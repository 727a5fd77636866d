package table

import "fmt"

func openSheets(path string) (*Folder, error) {
	return nil, fmt.Errorf("%s is not a folder", path)
}
