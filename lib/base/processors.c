#include "base/processors.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"

/* The first two numbers of a file, of which any that is missing, or is "max", reads as 0. */
typedef struct {
    int64_t first, second;
} numbers;

static numbers read_numbers(const char *root, const char *group, const char *name) {
    char path[PATH_MAX], line[64] = "", *rest;
    FILE *const file =
        snprintf(path, sizeof path, "%s%s/%s", root, group, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file)
        return (numbers){0};
    const int64_t first = strtoll(fgets(line, sizeof line, file) ? line : "", &rest, 10);
    fclose(file);
    return (numbers){first, strtoll(rest, NULL, 10)};
}

/* Every group above limits it too. A container may see its own group as the root, under any name. */
static int64_t quota_along(const char *root, char *group, bool is_unified) {
    int64_t least = INT_MAX;
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        *slash = '\0';
        const numbers share = is_unified ? read_numbers(root, group, "cpu.max")
                                         : (numbers){read_numbers(root, group, "cpu.cfs_quota_us").first,
                                                     read_numbers(root, group, "cpu.cfs_period_us").first};
        if (share.first > 0 && share.second > 0)
            least = wk_min(least, wk_ceil_div(share.first, share.second));
    }
    return least;
}

static bool lists_cpu(char *controllers) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

/* A line is "ID:CONTROLLERS:PATH", with no controllers in version 2. */
int wk_processor_quota(const char *membership, const char *root) {
    FILE *const file = fopen(membership, "re");
    if (!file)
        return INT_MAX;
    int64_t least = INT_MAX;
    char line[PATH_MAX], cpu_root[PATH_MAX];
    snprintf(cpu_root, sizeof cpu_root, "%s/cpu", root);
    while (fgets(line, sizeof line, file)) {
        char *group = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&group, ":");
        char *const controllers = strsep(&group, ":");
        const bool is_unified = group && !*controllers;
        if (is_unified || (group && lists_cpu(controllers)))
            least = wk_min(least, quota_along(is_unified ? root : cpu_root, group, is_unified));
    }
    fclose(file);
    return (int)least;
}

int wk_allowed_processors(void) {
    cpu_set_t mask;
    const int64_t count =
        sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)wk_clamp(count, 1, wk_processor_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
}
