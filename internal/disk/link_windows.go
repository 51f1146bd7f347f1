package disk

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// Link makes a symbolic link. Without Developer Mode an ordinary user may not, and gets a junction to a folder or a copy of a file.
func Link(target, name string) error {
	if err := os.Symlink(target, name); !errors.Is(err, windows.ERROR_PRIVILEGE_NOT_HELD) {
		return err
	}
	target, err := filepath.Abs(Abs(filepath.Dir(name), target))
	if err != nil {
		return err
	} else if info, err := os.Stat(target); err == nil && !info.IsDir() {
		return copyFile(target, name, info)
	}
	return junction(target, name)
}

func junction(target, name string) error {
	wide, err := windows.UTF16PtrFromString(name)
	if err := cmp.Or(err, os.Mkdir(name, 0o755)); err != nil {
		return err
	}
	const flags = windows.FILE_FLAG_OPEN_REPARSE_POINT | windows.FILE_FLAG_BACKUP_SEMANTICS
	folder, err := windows.CreateFile(wide, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, flags, 0)
	if err == nil {
		data, returned := mountPoint(target), uint32(0)
		err = windows.DeviceIoControl(folder, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, &returned, nil)
		_ = windows.CloseHandle(folder)
	}
	if err != nil {
		_ = os.Remove(name)
		return &os.LinkError{Op: "junction", Old: target, New: name, Err: err}
	}
	return nil
}

// mountPoint is a REPARSE_DATA_BUFFER: a header, the offsets and lengths of two names, and the names, each with a closing zero.
func mountPoint(target string) []byte {
	followed, shown := utf16.Encode([]rune(`\??\`+target+"\x00")), utf16.Encode([]rune(target+"\x00"))
	first, second := uint16(2*len(followed)), uint16(2*len(shown))
	data := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	for _, part := range [][]uint16{{8 + first + second, 0, 0, first - 2, first, second - 2}, followed, shown} {
		data, _ = binary.Append(data, binary.LittleEndian, part)
	}
	return data
}
