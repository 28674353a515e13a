// Stands in for the system's <assert.h>, so that plain assertions are counted and NDEBUG cannot silence them.
#include_next <assert.h>

extern "C" void paircoder_check(bool held, const char* file, int line, const char* code, const char* detail);

#undef assert
#define assert(...)                                           \
    (__builtin_is_constant_evaluated() && (__VA_ARGS__) ? void() \
        : paircoder_check(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__, " is false"))
