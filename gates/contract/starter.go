package contract

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

//go:embed starter.yml
var starter string

// WriteStarter writes a first contract. It never replaces a file.
func WriteStarter(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and was left as it is", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(starter)
	return errors.Join(err, file.Close())
}
