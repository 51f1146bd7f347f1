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
	// Breaking away is not allowed, because git's sh does it for every child if it may.
	w.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	return w, nil
}

func (w *watcher) limit(flags uint32) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, _ = windows.SetInformationJobObject(w.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
}

// resume takes a process, since Go does not keep the handle of its first thread.
var resume = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// follow puts the suspended command in the job, and lets it start.
func (w *watcher) follow(leader int) {
	const rights = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	if process, err := windows.OpenProcess(rights, false, uint32(leader)); err == nil {
		_ = windows.AssignProcessToJobObject(w.job, process)
		_, _, _ = resume.Call(uintptr(process))
		_ = windows.CloseHandle(process)
	}
}

// dismiss lets a daemon that the command has started live on.
func (w *watcher) dismiss() {
	w.limit(windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK)
	_ = windows.CloseHandle(w.job)
}
