// Leaks two contexts from two lines, through the one wrapper that cgo writes.
package main

// #cgo LDFLAGS: -lcuda
// #include <stdint.h>
// int cuInit(unsigned flags);
// int cuCtxCreate_v2(uintptr_t *context, unsigned flags, int device);
import "C"

func main() {
	var first, second C.uintptr_t
	C.cuInit(0)
	C.cuCtxCreate_v2(&first, 0, 0)
	C.cuCtxCreate_v2(&second, 0, 0)
}
