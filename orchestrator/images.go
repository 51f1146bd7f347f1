package orchestrator

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/roles/model"
)

const (
	maxImages    = 20
	maxImageSize = 5 << 20
)

// readImages loads the pictures that a task links, from the first of dirs that has each. A link cannot
// lead out of those folders, and nothing is downloaded. The notes name each picture that was left out.
func readImages(links []string, dirs ...string) (images []model.Image, notes []string) {
	for _, link := range links {
		image, problem := readImage(link, dirs)
		if problem == "" && len(images) == maxImages {
			problem = fmt.Sprintf("a task may have %d", maxImages)
		}
		if problem != "" {
			notes = append(notes, fmt.Sprintf("the image %s was not sent: %s", link, problem))
		} else {
			images = append(images, image)
		}
	}
	return images, notes
}

func readImage(link string, dirs []string) (model.Image, string) {
	if strings.Contains(link, "://") {
		return model.Image{}, "flow downloads nothing; save it beside the task"
	}
	if unescaped, err := url.PathUnescape(link); err == nil {
		link = unescaped
	}
	for _, from := range dirs {
		path := disk.Abs(from, filepath.FromSlash(link))
		for _, within := range dirs {
			if image, problem, found := readImageWithin(within, path); found {
				return image, problem
			}
		}
	}
	return model.Image{}, "there is no such file in the repository or beside the task"
}

func readImageWithin(dir, path string) (_ model.Image, problem string, found bool) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return model.Image{}, "", false
	}
	defer root.Close()
	name, _ := filepath.Rel(dir, path)
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return model.Image{}, "", false
	} else if info.Size() > maxImageSize {
		return model.Image{}, "it is larger than 5 MiB", true
	}
	data, err := root.ReadFile(name)
	if err != nil {
		return model.Image{}, err.Error(), true
	}
	mediaType := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return model.Image{}, "it is not a PNG, JPEG, GIF or WebP file", true
	}
	return model.Image{MediaType: mediaType, Data: data}, "", true
}
