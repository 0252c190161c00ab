// Faults that come from Go's scheduler moving goroutines between threads. Usage: main CASE
package main

/*
#cgo LDFLAGS: -lcuda -ldl
#include <dlfcn.h>
#include <stddef.h>
int cuInit(unsigned flags);
int cuCtxCreate_v2(size_t *context, unsigned flags, int device);
int cuCtxDestroy_v2(size_t context);
int cuCtxSetCurrent(size_t context);
int cuMemAlloc_v2(size_t *pointer, size_t size);
int cuMemFree_v2(size_t pointer);
*/
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
)

func check(result C.int) {
	if result != 0 {
		panic(result)
	}
}

// create returns a context that is current nowhere.
func create() (context C.size_t) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(C.cuCtxCreate_v2(&context, 0, 0)) // line: create
	check(C.cuCtxSetCurrent(0))
	return context
}

// bindAndMove binds the context, and then makes the scheduler do what it may do at any time:
// carry on with this goroutine on another thread.
func bindAndMove(context C.size_t) {
	runtime.LockOSThread()
	check(C.cuCtxSetCurrent(context)) // line: bind
	bound := syscall.Gettid()
	runtime.UnlockOSThread()

	for occupied := make(chan bool); ; {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			here := syscall.Gettid() == bound
			occupied <- here
			if here {
				select {}
			}
		}()
		if <-occupied || syscall.Gettid() != bound {
			break
		}
	}
	runtime.LockOSThread()
	if syscall.Gettid() == bound {
		runtime.UnlockOSThread()
		bindAndMove(context)
	}
}

func allocate() {
	var pointer C.size_t
	result := C.cuMemAlloc_v2(&pointer, 256) // line: allocate
	fmt.Println("cuMemAlloc:", result)
	if result == 0 {
		check(C.cuMemFree_v2(pointer))
	}
}

func main() {
	runtime.GOMAXPROCS(1)
	check(C.cuInit(0))
	context := create()

	switch os.Args[1] {
	case "leak":
	case "moved":
		bindAndMove(context)
		allocate()
	case "unlocked":
		bindAndMove(context)
		check(C.cuCtxDestroy_v2(context)) // line: destroy
	case "load":
		fmt.Println("loaded:", C.dlopen(C.CString(os.Args[2]), C.RTLD_NOW) != nil)
		check(C.cuCtxDestroy_v2(context))
	case "correct":
		runtime.LockOSThread()
		check(C.cuCtxSetCurrent(context))
		allocate()
		check(C.cuCtxDestroy_v2(context))
	}
}
