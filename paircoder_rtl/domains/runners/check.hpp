// What a C++ test includes: TEST, CHECK, CHECK_EQ and CHECK_THROWS. harness.cpp runs the cases.
#pragma once
#include <assert.h>
#include <sstream>
#include <string>

int paircoder_register(const char* name, void (*body)());

template <class T>
std::string paircoder_show(const T& value) {
    std::ostringstream text;
    if constexpr (requires { text << value; }) {
        text << std::boolalpha << value;
    } else if constexpr (requires { value.begin() != value.end(); }) {
        text << "{ ";
        for (const auto& item : value) text << paircoder_show(item) << ' ';
        text << '}';
    } else if constexpr (requires { value.has_value(), *value; }) {
        text << (value.has_value() ? paircoder_show(*value) : "nothing");
    } else {
        text << "(a value that cannot be printed)";
    }
    return text.str();
}

template <class A, class B>
void paircoder_equal(const A& actual, const B& expected, const char* file, int line, const char* code) {
    if (actual == expected) return paircoder_check(true, file, line, code, "");
    std::string values = ": got " + paircoder_show(actual) + ", expected " + paircoder_show(expected);
    paircoder_check(false, file, line, code, values.c_str());
}

#define TEST(name)                                                                       \
    static void paircoder_case_##name();                                                 \
    static int paircoder_entry_##name = paircoder_register(#name, paircoder_case_##name); \
    static void paircoder_case_##name()

#define CHECK(...) paircoder_check(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__, " is false")
#define CHECK_EQ(...) paircoder_equal(__VA_ARGS__, __FILE__, __LINE__, #__VA_ARGS__)
#define CHECK_THROWS(expression, type)                                                    \
    do {                                                                                  \
        bool thrown = false;                                                              \
        try {                                                                             \
            (void)(expression);                                                           \
        } catch (const type&) {                                                           \
            thrown = true;                                                                \
        }                                                                                 \
        paircoder_check(thrown, __FILE__, __LINE__, #expression, " did not throw " #type); \
    } while (false)
