#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool wk_read_all(int file, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(file, (char *)bytes + done, size - done));
        if (count == 0)
            errno = EIO;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool wk_write_all(int file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(file, (const char *)bytes + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* In the folder of `path`, under a name that no other writer has. */
static int create_draft(const char *path, mode_t mode, char name[PATH_MAX]) {
    const char *const slash = strrchr(path, '/');
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (snprintf(name, PATH_MAX, "%.*s.wavekit-%d-%lld.%09ld", slash ? (int)(slash + 1 - path) : 0, path,
                 (int)getpid(), (long long)now.tv_sec, now.tv_nsec) < PATH_MAX)
        return open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    errno = ENAMETOOLONG;
    return -1;
}

/* Only root can give a file away, and only a member can give it to a group. Any other group gets what the old
 * file allowed everyone. */
static void copy_access(int file, const struct stat *old) {
    const bool has_group =
        fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    const mode_t mode = old->st_mode & 0777;
    fchmod(file, has_group ? mode : (mode & 0707) | (mode & S_IRWXO) << 3);
}

bool wk_replace_file(const char *path, const struct iovec *parts, int count) {
    char resolved[PATH_MAX], draft[PATH_MAX];
    struct stat old;
    path = realpath(path, resolved) ? resolved : path;
    const bool exists = lstat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        errno = ENOTSUP;
        return false;
    }
    const int file = create_draft(path, exists ? 0600 : 0666, draft);
    if (file < 0)
        return false;
    if (exists)
        copy_access(file, &old);
    bool is_done = true;
    for (int i = 0; is_done && i < count; i++)
        is_done = wk_write_all(file, parts[i].iov_base, parts[i].iov_len);
    is_done = is_done && fsync(file) == 0 && rename(draft, path) == 0;
    const int cause = errno;
    close(file);
    if (!is_done)
        unlink(draft);
    errno = cause;
    return is_done;
}

bool wk_is_irreplaceable(int error) {
    return error == EACCES || error == EPERM || error == EROFS || error == EBUSY || error == ENOTSUP;
}

static bool make_folder(const char *path, mode_t mode) {
    return access(path, F_OK) == 0 || mkdir(path, mode) == 0 || errno == EEXIST;
}

/* It stops at the first that it cannot make, since all below that one would only be reported missing. */
bool wk_make_folders(const char *path, mode_t mode) {
    char prefix[PATH_MAX];
    if (snprintf(prefix, sizeof prefix, "%s", path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (char *slash = prefix + strspn(prefix, "/"); (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (!make_folder(prefix, mode))
            return false;
    }
    return make_folder(prefix, mode);
}
