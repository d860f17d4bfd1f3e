// The emulator's stand-ins for the math and conversion instructions of a GPU.
#pragma once

#include <kernels/platform/scalars.hpp>
