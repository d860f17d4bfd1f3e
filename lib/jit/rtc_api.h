/* hipRTC and NVRTC as one table with two columns of names, and what each needs besides. */
#pragma once

#include "device/library.h"

/* clang-format off */
#define WK_RTC_FUNCTIONS(X) \
    X(error_string, const char *, (int error), hiprtcGetErrorString, nvrtcGetErrorString) \
    X(version, int, (int *major, int *minor), hiprtcVersion, nvrtcVersion) \
    X(create, int, (void **out, const char *source, const char *name, int header_count, const char **texts, \
                    const char **names), hiprtcCreateProgram, nvrtcCreateProgram) \
    X(destroy, int, (void **program), hiprtcDestroyProgram, nvrtcDestroyProgram) \
    X(compile, int, (void *program, int option_count, const char **options), \
      hiprtcCompileProgram, nvrtcCompileProgram) \
    X(log_size, int, (void *program, size_t *out), hiprtcGetProgramLogSize, nvrtcGetProgramLogSize) \
    X(log, int, (void *program, char *out), hiprtcGetProgramLog, nvrtcGetProgramLog) \
    X(code_size, int, (void *program, size_t *out), hiprtcGetCodeSize, nvrtcGetCUBINSize) \
    X(code, int, (void *program, char *out), hiprtcGetCode, nvrtcGetCUBIN)

#define WK_NVRTC_FUNCTIONS(X) \
    X(target_count, int, (int *out), nvrtcGetNumSupportedArchs) \
    X(targets, int, (int *out), nvrtcGetSupportedArchs) \
    X(ptx_size, int, (void *program, size_t *out), nvrtcGetPTXSize) \
    X(ptx, int, (void *program, char *out), nvrtcGetPTX)

/* AMD's code object manager, on which hipRTC is built. Its handles are 64-bit numbers. */
#define WK_COMGR_FUNCTIONS(X) \
    X(version, void, (size_t *major, size_t *minor), amd_comgr_get_version) \
    X(action_create, int, (uint64_t *out), amd_comgr_create_action_info) \
    X(action_destroy, int, (uint64_t action), amd_comgr_destroy_action_info) \
    X(action_set_target, int, (uint64_t action, const char *name), amd_comgr_action_info_set_isa_name) \
    X(data_create, int, (int kind, uint64_t *out), amd_comgr_create_data) \
    X(data_release, int, (uint64_t data), amd_comgr_release_data) \
    X(data_set, int, (uint64_t data, size_t size, const char *bytes), amd_comgr_set_data) \
    X(metadata, int, (uint64_t data, uint64_t *out), amd_comgr_get_data_metadata) \
    X(node_destroy, int, (uint64_t node), amd_comgr_destroy_metadata) \
    X(node_member, int, (uint64_t node, const char *key, uint64_t *out), amd_comgr_metadata_lookup) \
    X(node_count, int, (uint64_t node, size_t *out), amd_comgr_get_metadata_list_size) \
    X(node_item, int, (uint64_t node, size_t index, uint64_t *out), amd_comgr_index_list_metadata) \
    X(node_string, int, (uint64_t node, size_t *size, char *out), amd_comgr_get_metadata_string)
/* clang-format on */

enum { WK_RTC_OUT_OF_MEMORY = 1, WK_COMGR_EXECUTABLE = 8 };

typedef struct {
    WK_RTC_FUNCTIONS(WK_TABLE_MEMBER)
} wk_rtc_api;

typedef struct {
    WK_NVRTC_FUNCTIONS(WK_TABLE_MEMBER)
} wk_nvrtc_api;

typedef struct {
    WK_COMGR_FUNCTIONS(WK_TABLE_MEMBER)
} wk_comgr_api;
