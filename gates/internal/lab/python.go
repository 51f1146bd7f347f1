package lab

import (
	_ "embed"
	"os"
	"path/filepath"
)

//go:embed sitecustomize.py
var siteCustomize []byte

// redirectPython keeps an editable install from importing the original's code.
func (c *scratchCopy) redirectPython() error {
	folder := filepath.Join(filepath.Dir(c.Dir), "flow-python")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	c.Env = append(c.Env, "PYTHONPATH="+folder, "FLOW_SCRATCH_ORIGINAL="+c.workspace.Root, "FLOW_SCRATCH_COPY="+c.Dir)
	return os.WriteFile(filepath.Join(folder, "sitecustomize.py"), siteCustomize, 0o600)
}
