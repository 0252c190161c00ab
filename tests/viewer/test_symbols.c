/* From real binaries to names and lines. */
#include "tests/viewer/shell.h"

SHELL_SUITE(symbols);

#define COPY "cp \"$PROGRAMS/leaks.c\" . && "
#define RUN " && { ctxsan run ./app 2>/dev/null; test $? = 1; }"

static void expect_exact_frames(void) {
    expect_exactly("diff <(query '.findings[] | .count, (.events[0].stack[:3][] | "
                   "\"\\(.function) \\(.line) \\(.inlined // false)\")' $FLAGS) - <<EOF\n"
                   "3\nopen_client $(line_of leak leaks.c) true\n"
                   "serve $(line_of 'inlined call' leaks.c) false\n"
                   "main $(line_of 'outer call' leaks.c) false\nEOF",
                   "");
}

Test(symbols, inlined_and_unrolled_calls_are_one_site) {
    given(COPY "build app leaks.c -O3 -funroll-loops" RUN);
    expect_exact_frames();
    expect_output("ctxsan report", 1, "and 2 more",
                  "| cuCtxCreate(&context, NULL, 0, 0); /* leak */");
}

Test(symbols, fixed_addresses_and_old_compressed_dwarf) {
    given(COPY "build app leaks.c -no-pie -gdwarf-4 -gz" RUN);
    expect_exact_frames();
}

Test(symbols, clang_writes_no_address_index) {
    require_command("clang");
    given(COPY "CC=clang build app leaks.c -O1" RUN);
    expect_exact_frames();
}

Test(symbols, split_dwarf) {
    given(COPY "build app leaks.c -gsplit-dwarf" RUN);
    expect_exact_frames();
}

Test(symbols, separate_debug_files) {
    given(COPY "build app leaks.c && objcopy --only-keep-debug app app.debug && strip app && "
               "objcopy --add-gnu-debuglink=app.debug app" RUN);
    expect_exact_frames();
    expect_output("mkdir store; mv app.debug store; ctxsan report", 1, "app+0x",
                  "build it with -g");
    setenv("FLAGS", "--debug-dir store", true);
    expect_exact_frames();
}

Test(symbols, a_rebuilt_binary_gets_no_lines) {
    given(COPY "build app leaks.c" RUN " && mkdir old && cp app old && build app leaks.c -O2");
    expect_output("ctxsan report", 1, "/app was rebuilt since the run");
    expect_absent("leaks.c", "open_client");
    expect_output("rm app; ctxsan report", 1, "/app cannot be read");
    setenv("FLAGS", "--debug-dir old", true);
    expect_exact_frames();
}

Test(symbols, without_a_build_id_size_and_time_decide) {
    given(COPY "build app leaks.c -Wl,--build-id=none" RUN);
    expect_exact_frames();
    expect_output("touch -d tomorrow app; ctxsan report", 1, "was rebuilt since the run");
}

Test(symbols, an_edited_source_is_not_quoted) {
    given(COPY "build app leaks.c" RUN " && sed -i 1d leaks.c && touch -d tomorrow leaks.c");
    expect_output("ctxsan report", 1, "leaks.c:7");
    expect_absent(" | ");
}

Test(symbols, paths_in_any_script_or_none) {
    expect_output("mkdir $'ещё \\xe9' && cd $'ещё \\xe9' && " COPY
                  "build app leaks.c && ctxsan run ./app",
                  1, "open_client", "/* leak */");
}

Test(symbols, cxx_names) {
    require_command("g++");
    given("CC=g++ build app \"$PROGRAMS/names.cpp\"" RUN);
    expect_output("ctxsan report", 1, "media::Decoder<0>::open ", "lambda", "names.cpp:18");
    expect_absent("std::", "_ZN");
}

Test(symbols, go_leads_with_its_own_line) {
    require_command("go");
    given("cp \"$PROGRAMS/leaks.go\" . && CGO_ENABLED=1 CGO_LDFLAGS=-L$SIM go build -o app "
          "leaks.go" RUN);
    expect_exactly("query '.findings[].events[0].site | [.function, .line]'",
                   "[\"main.main\",13]\n[\"main.main\",14]");
}

Test(symbols, a_library_without_lines_gives_way_to_its_caller) {
    given("cp \"$PROGRAMS/wrappers.c\" . && build libvendor.so wrappers.c -g0 -DAS_LIBRARY -shared "
          "-fPIC && build app wrappers.c \"$PWD/libvendor.so\"" RUN);
    expect_output("ctxsan report", 1, "created by cublasCreate (cuCtxCreate) on",
                  "| cublasCreate_v2(); /* first handle */\n\n");
}

Test(symbols, the_users_lines_behind_libraries_stay_apart) {
    given("cp \"$PROGRAMS/wrappers.c\" . && build libcublas.so.13 wrappers.c -DAS_LIBRARY -shared "
          "-fPIC && build app wrappers.c \"$PWD/libcublas.so.13\"" RUN);
    expect_exactly(
        "diff <(query '.findings[] | \"\\(.count) \\(.events[0].site.line)\"') - <<EOF\n"
        "1 $(line_of 'first handle' wrappers.c)\n1 $(line_of 'second handle' wrappers.c)\n"
        "1 $(line_of runtime wrappers.c)\n2 9\nEOF",
        "");
    expect_output("ctxsan report", 1, "by cublasCreate (cuCtxCreate)",
                  "by cudaSetDevice (cuCtxCreate)");
}

Test(symbols, a_function_is_found_among_thousands_in_one_unit) {
    given("{ echo '#include \"tests/viewer/programs/compat.h\"'; for i in {1..3000}; do "
          "echo \"void f$i(void) { CUcontext c; cuCtxCreate(&c, 0, 0, 0); cuCtxPopCurrent(0); }\"; "
          "done; "
          "echo 'int main(void) { cuInit(0); f3000(); f1(); f1500(); }'; } >big.c && build app "
          "big.c" RUN);
    expect_exactly("query '[.findings[].events[0].site | .function, .line]'",
                   "[\"f3000\",3001,\"f1\",2,\"f1500\",1501]");
}
