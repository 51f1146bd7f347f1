package capture

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// A watcher is a job, whose processes the system ends if flow is killed.
type watcher struct{ job windows.Handle }

func watch(string, terminal) (*watcher, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	w := &watcher{job}
	w.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK)
	return w, nil
}

func (w *watcher) limit(flags uint32) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, _ = windows.SetInformationJobObject(w.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
}

func (w *watcher) follow(leader int) {
	if process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(leader)); err == nil {
		_ = windows.AssignProcessToJobObject(w.job, process)
		_ = windows.CloseHandle(process)
	}
}

// dismiss lets a daemon that the command has started live on.
func (w *watcher) dismiss() {
	w.limit(windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK)
	_ = windows.CloseHandle(w.job)
}
