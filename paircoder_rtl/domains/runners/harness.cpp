// Runs a C++ test's cases, or its main(), and writes the journal. Linked with --wrap=main.
// Exceptions are left uncaught: the sanitizer then prints the stack, which shows who threw.
#include <ctype.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern "C" int __real_main(int, char**) __attribute__((weak));

namespace {
struct Case { const char* name; void (*body)(); Case* next; };
struct CheckFailed {};

Case* first;
Case** last = &first;
FILE* journal;
const char* current = "main";
bool checked, failed, finished;

void put_text(const char* text) {
    for (; *text; ++text) {
        unsigned char c = *text;
        if (c < ' ' || c == '"' || c == '\\') fprintf(journal, "\\u%04x", c);
        else fputc(c, journal);
    }
}

void record_failure(int line, const char* code, const char* detail) {
    failed = true;
    fprintf(journal, "{\"event\": \"failure\", \"line\": %d, \"message\": \"%s: ", line, current);
    put_text(code);
    put_text(detail);
    fputs("\"}\n", journal);
}

void end_case() {
    fprintf(journal, "{\"event\": \"case\", \"name\": \"%s\", \"outcome\": \"%s\", \"checked\": %s}\n",
            current, failed ? "failed" : "passed", checked ? "true" : "false");
    checked = failed = false;
}

// CHECK(true) and CHECK(1 == 1) name nothing, and check nothing.
bool names_something(const char* code) {
    for (const char* at = code; *at; ++at)
        if (isalpha(static_cast<unsigned char>(*at))) return strcmp(code, "true") != 0;
    return false;
}

void stop(const char* reason) {
    fprintf(stderr, "harness: %s\n", reason);
    __sanitizer_print_stack_trace();
    _exit(1);
}

// Before any constructor of the artifact's, which may also exit or hang.
__attribute__((constructor(101))) void begin() {
    journal = fopen("_built/journal.jsonl", "a");
    setvbuf(journal, nullptr, _IOLBF, 0);
    fputs("{\"event\": \"begin\"}\n", journal);
    atexit([] { if (!finished) stop("exit() was called before the test had finished"); });
    signal(SIGALRM, [](int) { stop("still running here at the time limit (raise it with --timeout)"); });
    alarm(atof(getenv("PAIRCODER_SECONDS")) + 1);
}
}  // namespace

int paircoder_register(const char* name, void (*body)()) {
    *last = new Case{name, body, nullptr};
    last = &(*last)->next;
    return 0;
}

extern "C" void paircoder_check(bool held, const char* file, int line, const char* code, const char* detail) {
    bool in_test = strcmp(file, getenv("PAIRCODER_TEST")) == 0;
    checked = checked || (in_test && names_something(code));
    if (held) return;
    if (!in_test) {
        fprintf(stderr, "harness: assert(%s) failed\n", code);
        abort();
    }
    record_failure(line, code, detail);
    throw CheckFailed{};
}

extern "C" int __wrap_main(int count, char** arguments) {
    int planned = 0;
    for (Case* next = first; next; next = next->next) ++planned;
    fprintf(journal, "{\"event\": \"planned\", \"cases\": %d}\n", first ? planned : __real_main != nullptr);
    for (Case* next = first; next; next = next->next) {
        current = next->name;
        try { next->body(); } catch (CheckFailed) {}
        end_case();
    }
    if (!first && __real_main) {
        try {
            if (__real_main(count, arguments) != 0) record_failure(0, "main() did not return 0", "");
        } catch (CheckFailed) {}
        end_case();
    }
    finished = true;
    fputs("{\"event\": \"done\"}\n", journal);
    return 0;
}
