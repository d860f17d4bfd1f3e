// The element types: what is known of each, and the conversions between them.
#pragma once

#include <kernels/types/convert.hpp>
#include <kernels/types/properties.hpp>
