/* How long plans wait for the device's compiler, with both caches empty. */
#pragma once

#include <stdbool.h>

/* Prints the times. False if ten times a heavy body costs over twenty times as much. */
bool time_cold_plans(const char *device);
