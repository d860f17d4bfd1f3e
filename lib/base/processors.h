/* How many processors the process may keep busy. */
#pragma once

/* Those of its affinity mask, or fewer if a control group's quota says so. At least 1. */
int wk_allowed_processors(void);

/* The quota alone, rounded up; INT_MAX if there is none. `membership` is as /proc/self/cgroup, and `root` as
 * /sys/fs/cgroup. */
int wk_processor_quota(const char *membership, const char *root);
