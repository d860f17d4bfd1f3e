/* Calls that keep no plan: the context finds one by the call's structure, in a bounded cache. */
#pragma once

#include "base/text.h"
#include "program/operators.h"

#define WK_CALL_INPUT_NAME "input%zu"

enum { WK_CACHED_CALLS = 1024 };

/* All of it but the tensors' data is the key. It is a typed operator, or else a program. */
typedef struct wk_call {
    const wk_tensor *inputs; /* a program's: all its tensors */
    size_t input_count;

    const wk_tensor *output;
    void (*write_expression)(const struct wk_call *call, wk_text *text);
    wk_op op;
    uint32_t axes;

    const char *program, *options;
} wk_call;

/* Only that the tensors are safe to read. Planning checks the rest, and a refused call is never cached. */
wk_status wk_call_check(const wk_call *call);

wk_status wk_call_run(wk_context *context, const wk_call *call, void *stream);

/* ---- call_keys.c, for the cache ---- */

static inline size_t wk_call_tensor_count(const wk_call *call) { return call->input_count + !call->program; }

static inline const wk_tensor *wk_call_tensor(const wk_call *call, size_t i) {
    return i < call->input_count ? &call->inputs[i] : call->output;
}

uint64_t wk_call_hash(const wk_call *call);
bool wk_calls_match(const wk_call *a, const wk_call *b);

/* A deep copy with no data, whose tensors are named and in one array, at `inputs`. */
wk_status wk_call_copy(wk_arena *arena, const wk_call *call, wk_call *out);
