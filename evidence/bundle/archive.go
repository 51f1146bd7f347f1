package bundle

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

// An archiver writes members one after another.
type archiver struct {
	create func(name string, size int64) (io.Writer, error)
	close  func() error
}

// newArchiver writes a gzipped tar, or a zip if the path says so.
func newArchiver(out io.Writer, path string, modified time.Time) archiver {
	if strings.HasSuffix(strings.ToLower(path), ".zip") {
		w := zip.NewWriter(out)
		return archiver{close: w.Close, create: func(name string, _ int64) (io.Writer, error) {
			return w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified})
		}}
	}
	zipped := gzip.NewWriter(out)
	w := tar.NewWriter(zipped)
	return archiver{
		close: func() error { return cmp.Or(w.Close(), zipped.Close()) },
		create: func(name string, size int64) (io.Writer, error) {
			return w, w.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644, ModTime: modified})
		},
	}
}

var (
	errNotArchive = errors.New("it is not a flow bundle, which is a gzipped tar or a zip")
	errTooLarge   = fmt.Errorf("it is past the limits of a bundle, which are %d GiB unpacked and %d members", MaxSize>>30, MaxMembers)
)

// A visitor gets each entry of an archive, with the size that the archive claims for it.
type visitor func(name string, mode fs.FileMode, size int64, content io.Reader) error

func walkArchive(file *os.File, visit visitor) error {
	in := bufio.NewReader(file)
	start, err := in.Peek(512)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.HasPrefix(start, []byte("PK")):
		return walkZip(file, visit)
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		return walkTar(unzipped, visit)
	case len(start) == 512 && string(start[257:262]) == "ustar":
		return walkTar(in, visit)
	}
	return errNotArchive
}

func walkTar(in io.Reader, visit visitor) error {
	// Headers and padding count too, so that no stream is endless.
	limited := &io.LimitedReader{R: in, N: MaxSize + MaxMembers*4096}
	archive := tar.NewReader(limited)
	for {
		header, err := archive.Next()
		if limited.N == 0 {
			return errTooLarge
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		mode := header.FileInfo().Mode()
		if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir {
			mode = fs.ModeIrregular
		}
		if err := visit(header.Name, mode, header.Size, archive); err != nil {
			return err
		}
	}
	// Reading on checks gzip's checksum, and finds a second archive behind the first.
	const mostPadding = 1 << 20
	rest, err := io.ReadAll(io.LimitReader(limited, mostPadding))
	if err == nil && (len(rest) == mostPadding || len(bytes.Trim(rest, "\x00")) > 0) {
		err = errors.New("something follows its last member")
	}
	return err
}

func walkZip(file *os.File, visit visitor) error {
	info, err := file.Stat()
	if err != nil {
		return err
	} else if info.Size() > MaxSize {
		return errTooLarge
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err == nil {
			err = cmp.Or(visit(entry.Name, entry.Mode(), int64(min(entry.UncompressedSize64, MaxSize+1)), content), content.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
