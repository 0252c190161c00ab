#include "lib/common/origin.h"
#include "lib/findings/print.h"

#include <criterion/criterion.h>
#include <stdio.h>

Test(texts, program_text_stays_text) {
    static const char *const rows[][3] = {
        {"a\"b\\c", "\"a\\\"b\\\\c\"", "a\"b\\c"},
        {"\033[31m\n", "\"\\u001b[31m\\u000a\"", "\\x1b[31m\\x0a"},
        {"größe 路径", "\"größe 路径\"", "größe 路径"},
        {"\xff\xc3", "\"\\uefff\\uefc3\"", "\\xff\\xc3"},
        {"\xc0\xaf", "\"\\uefc0\\uefaf\"", "\\xc0\\xaf"},                 /* overlong */
        {"\xed\xa0\x80", "\"\\uefed\\uefa0\\uef80\"", "\\xed\\xa0\\x80"}, /* a surrogate */
        {"\xc2\x9b", "\"\xc2\x9b\"", "\\xc2\\x9b"},                       /* CSI */
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        char json[64], printable[64];
        struct text one = text_in(json, sizeof json), two = text_in(printable, sizeof printable);
        text_add_json(&one, rows[i][0]);
        text_add_printable(&two, rows[i][0]);
        cr_expect_str_eq(json, rows[i][1]);
        cr_expect_str_eq(printable, rows[i][2]);
    }
}

Test(texts, a_full_buffer_says_so) {
    char buffer[8];
    struct text text = text_in(buffer, sizeof buffer);
    text_format(&text, "%d", 123456789);
    text_add(&text, "more");
    cr_assert(text.full);
    cr_assert_str_eq(buffer, "1234567");
}

Test(texts, whose_code_a_path_is) {
    static const struct {
        const char *path, *library;
        enum origin origin;
        bool python;
    } rows[] = {
        {"/opt/app/libvideo.so.2", "libvideo.so.2", ORIGIN_USER, false},
        {"/v/site-packages/nvidia/cu13/lib/libcudart.so.13", "libcudart.so.13", ORIGIN_RUNTIME,
         false},
        {"/v/site-packages/nvidia/cu13/lib/libcublas.so.13", "libcublas.so.13", ORIGIN_NVIDIA,
         false},
        {"/v/site-packages/torch/lib/libc10_cuda.so", "torch", ORIGIN_PACKAGE, false},
        {"/v/dist-packages/torch/cuda/__init__.py", "torch", ORIGIN_PACKAGE, true},
        {"/v/site-packages/cuda/core/_device.so", "cuda.core", ORIGIN_PACKAGE, false},
        {"/v/site-packages/cuda/bindings/driver.so", "driver.so", ORIGIN_BINDING, false},
        {"/usr/lib/python3.12/threading.py", "the Python program", ORIGIN_INTERPRETER, true},
        {"/home/me/train.py", "the Python program", ORIGIN_USER, true},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        char library[64];
        origin_library(rows[i].path, rows[i].python, library, sizeof library);
        cr_expect_str_eq(library, rows[i].library);
        cr_expect_eq((rows[i].python ? origin_of_python_file : origin_of_module)(rows[i].path),
                     rows[i].origin, "%s", rows[i].path);
    }
    cr_expect(origin_is_runtime_symbol("cudaDeviceReset"));
    cr_expect_not(origin_is_runtime_symbol("cudaCheck"));
}

static const char *symbol;

static bool give_symbol(const struct frame *frame, char *name, size_t size) {
    (void)frame;
    return snprintf(name, size, "%s", symbol) > 0;
}

Test(texts, mangled_names_are_cut_to_their_path) {
    static const char *const rows[][2] = {
        {"close_client", "close_client"},
        {"_Z4open6Client", "open"},
        {"_ZL6helperv", "helper"},
        {"_ZNK3app6Client5closeEv", "app::Client::close"},
        {"_ZN3app6ClientD2Ev", "app::Client::~Client"},
        {"_ZN5guard4main17h0123456789abcdefE", "guard::main"},
        {"_ZN999brokenE", "_ZN999brokenE"},
    };
    static struct model model = {.host.function_name = give_symbol};
    struct module module = {0};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        char name[FUNCTION_NAME_SIZE];
        symbol = rows[i][0];
        cr_assert(frame_function(&model, &(struct frame){.module = &module}, name));
        cr_expect_str_eq(name, rows[i][1]);
    }
}
