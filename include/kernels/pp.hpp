// Preprocessor helpers, for what templates cannot write: names, declarations and lists of arguments.
// Arguments are expanded before use. Counts are plain numbers from 0 to 16.
#pragma once

#define WK_PP_EXPAND(...) __VA_ARGS__
#define WK_PP_EAT(...)
#define WK_PP_COMMA() ,

#define WK_PP_CONCAT(a, b) WK_PP_CONCAT_RAW(a, b)
#define WK_PP_CONCAT_RAW(a, b) a##b
#define WK_PP_STRINGIFY(...) WK_PP_STRINGIFY_RAW(__VA_ARGS__)
#define WK_PP_STRINGIFY_RAW(...) #__VA_ARGS__

// WK_PP_DEFER(f)(x) leaves the call of f for one more scan, such as WK_PP_EXPAND gives. By then the macro
// that wrote the call has finished, so f may name it again.
#define WK_PP_DEFER(f) f WK_PP_EAT()

// The first of the arguments, and how many there are (1 to 16).
#define WK_PP_FIRST(...) WK_PP_FIRST_RAW(__VA_ARGS__, ~)
#define WK_PP_FIRST_RAW(first, ...) first
#define WK_PP_COUNT(...) WK_PP_17TH(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)
#define WK_PP_17TH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, chosen, ...) chosen

// Logic. 0 is false and any other number or name is true; results are 0 or 1.
#define WK_PP_NOT(x) WK_PP_PROBE(WK_PP_CONCAT(WK_PP_ZERO_, x))
#define WK_PP_BOOL(x) WK_PP_NOT(WK_PP_NOT(x))
#define WK_PP_AND(a, b) WK_PP_IF(a)(WK_PP_BOOL(b), 0)
#define WK_PP_OR(a, b) WK_PP_IF(a)(1, WK_PP_BOOL(b))
#define WK_PP_XOR(a, b) WK_PP_IF(a)(WK_PP_NOT(b), WK_PP_BOOL(b))
#define WK_PP_IS_PARENTHESIZED(x) WK_PP_PROBE(WK_PP_HIT x)

// WK_PP_IF(condition)(then, otherwise), and WK_PP_WHEN(condition)(text), whose text may hold commas.
#define WK_PP_IF(condition) WK_PP_CONCAT(WK_PP_IF_, WK_PP_BOOL(condition))
#define WK_PP_IF_0(then, otherwise) otherwise
#define WK_PP_IF_1(then, otherwise) then
#define WK_PP_WHEN(condition) WK_PP_IF(condition)(WK_PP_EXPAND, WK_PP_EAT)

// A probe is 1 if its argument expands to a hit, which pushes a 1 into the second place, and else 0.
#define WK_PP_PROBE(...) WK_PP_SECOND(__VA_ARGS__, 0, ~)
#define WK_PP_SECOND(first, second, ...) second
#define WK_PP_HIT(...) ~, 1,
#define WK_PP_ZERO_0 WK_PP_HIT()

// Loops, which do not nest.
//   WK_PP_REPEAT(3, f, x)      f(0, x) f(1, x) f(2, x)
//   WK_PP_ENUMERATE(3, f, x)   f(0, x), f(1, x), f(2, x)
//   WK_PP_GENERATE(3, name)    name0, name1, name2; with an empty name, 0, 1, 2
#define WK_PP_REPEAT(count, f, ...) WK_PP_CONCAT(WK_PP_UP_TO_, count)(f, WK_PP_EAT, __VA_ARGS__)
#define WK_PP_ENUMERATE(count, f, ...) WK_PP_CONCAT(WK_PP_UP_TO_, count)(f, WK_PP_COMMA, __VA_ARGS__)
#define WK_PP_GENERATE(count, name) WK_PP_ENUMERATE(count, WK_PP_NUMBERED, name)
#define WK_PP_NUMBERED(i, name) name##i

#define WK_PP_UP_TO_0(f, between, ...)
#define WK_PP_UP_TO_1(f, between, ...) f(0, __VA_ARGS__)
#define WK_PP_UP_TO_2(f, between, ...) WK_PP_UP_TO_1(f, between, __VA_ARGS__) between() f(1, __VA_ARGS__)
#define WK_PP_UP_TO_3(f, between, ...) WK_PP_UP_TO_2(f, between, __VA_ARGS__) between() f(2, __VA_ARGS__)
#define WK_PP_UP_TO_4(f, between, ...) WK_PP_UP_TO_3(f, between, __VA_ARGS__) between() f(3, __VA_ARGS__)
#define WK_PP_UP_TO_5(f, between, ...) WK_PP_UP_TO_4(f, between, __VA_ARGS__) between() f(4, __VA_ARGS__)
#define WK_PP_UP_TO_6(f, between, ...) WK_PP_UP_TO_5(f, between, __VA_ARGS__) between() f(5, __VA_ARGS__)
#define WK_PP_UP_TO_7(f, between, ...) WK_PP_UP_TO_6(f, between, __VA_ARGS__) between() f(6, __VA_ARGS__)
#define WK_PP_UP_TO_8(f, between, ...) WK_PP_UP_TO_7(f, between, __VA_ARGS__) between() f(7, __VA_ARGS__)
#define WK_PP_UP_TO_9(f, between, ...) WK_PP_UP_TO_8(f, between, __VA_ARGS__) between() f(8, __VA_ARGS__)
#define WK_PP_UP_TO_10(f, between, ...) WK_PP_UP_TO_9(f, between, __VA_ARGS__) between() f(9, __VA_ARGS__)
#define WK_PP_UP_TO_11(f, between, ...) WK_PP_UP_TO_10(f, between, __VA_ARGS__) between() f(10, __VA_ARGS__)
#define WK_PP_UP_TO_12(f, between, ...) WK_PP_UP_TO_11(f, between, __VA_ARGS__) between() f(11, __VA_ARGS__)
#define WK_PP_UP_TO_13(f, between, ...) WK_PP_UP_TO_12(f, between, __VA_ARGS__) between() f(12, __VA_ARGS__)
#define WK_PP_UP_TO_14(f, between, ...) WK_PP_UP_TO_13(f, between, __VA_ARGS__) between() f(13, __VA_ARGS__)
#define WK_PP_UP_TO_15(f, between, ...) WK_PP_UP_TO_14(f, between, __VA_ARGS__) between() f(14, __VA_ARGS__)
#define WK_PP_UP_TO_16(f, between, ...) WK_PP_UP_TO_15(f, between, __VA_ARGS__) between() f(15, __VA_ARGS__)
