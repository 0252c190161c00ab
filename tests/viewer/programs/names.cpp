// Leaks a context from a member of a template, called by a lambda through std::function.
#include "tests/viewer/programs/compat.h"

#include <functional>

namespace media {
template <int gpu> struct Decoder {
    void open() {
        CUcontext context;
        cuCtxCreate(&context, nullptr, 0, gpu);
        cuCtxPopCurrent(nullptr);
    }
};
} // namespace media

int main() {
    cuInit(0);
    std::function<void()> task = [] { media::Decoder<0>().open(); };
    task();
}
