// A pointer and a shape, indexed by row-major position or by coordinates:
//
//   view[position]      view[{row, column}]
//
// With WK_DEBUG, an index out of bounds stops the kernel and reports the line that used it.
#pragma once

#include <kernels/shape.hpp>

namespace wk {

#if defined(WK_DEBUG) || defined(WK_EMULATED)
// Default arguments are evaluated at the call, so converting an index to this records the caller.
struct call_site {
    const char *file;
    int line;
    WK_DEVICE constexpr call_site(const char *in = __builtin_FILE(), int at = __builtin_LINE())
        : file(in), line(at) {}
    WK_DEVICE void require(bool holds, const char *message) const {
        if (!holds)
            platform::fail(file, line, message);
    }
};
#else
struct call_site {
    WK_DEVICE constexpr void require(bool, const char *) const {}
};
#endif

template <class T, class Shape>
struct tensor_view {
    using index_type = typename Shape::index_type;
    using coordinates = typename Shape::coordinates;

    struct position {
        index_type value;
        call_site site;
        WK_DEVICE constexpr position(index_type given, call_site from = {}) : value(given), site(from) {}
    };

    struct place {
        coordinates value;
        call_site site;
        WK_DEVICE constexpr place(const coordinates &given, call_site from = {}) : value(given), site(from) {}
        WK_DEVICE constexpr place(index_type a, index_type b, call_site from = {})
            : value{{a, b}}, site(from) {
            static_assert(Shape::rank == 2, "one coordinate for each axis");
        }
        WK_DEVICE constexpr place(index_type a, index_type b, index_type c, call_site from = {})
            : value{{a, b, c}}, site(from) {
            static_assert(Shape::rank == 3, "one coordinate for each axis");
        }
    };

    T *data;
    Shape shape;

    WK_DEVICE constexpr index_type count() const { return shape.count(); }

    WK_DEVICE T &operator[](position i) const {
        i.site.require(i.value >= 0 && i.value < count(), "position out of bounds");
        return data[shape.offset(i.value)];
    }

    WK_DEVICE T &operator[](place at) const {
        at.site.require(shape.lengths.contains(at.value), "coordinates out of bounds");
        return data[shape.offset(at.value)];
    }
};

template <class T, class Shape>
WK_DEVICE constexpr tensor_view<T, Shape> make_view(T *data, const Shape &shape) {
    return {data, shape};
}

} // namespace wk
