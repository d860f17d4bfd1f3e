/* What to say of a function or a method that the language lacks, most of all of those that NumPy or PyTorch
 * has. */
#include "base/numbers.h"
#include "program/diagnostics.h"
#include "program/operators.h"

/* These are not misspellings, so the nearest name would mislead. */
static const struct {
    const char *names;    /* each between spaces */
    const char *spelling; /* or NULL, if there is no short one */
} foreign[] = {
    {" view unflatten ", "reshape(x, shape)"},
    {" flatten ravel ", "reshape(x, -1)"},
    {" permute swapaxes moveaxis movedim ", "transpose(x, axes)"},
    {" t ", "x.T"},
    {" shape len numel ", "size(x, axis)"},
    {" unsqueeze expand_dims newaxis ", "x[:, None]"},
    {" squeeze select ", "x[:, 0]"},
    {" narrow slice split chunk ", "x[:, start:stop]"},
    {" flip ", "x[::-1]"},
    {" roll ", "concat([x[-n:], x[:-n]], 0)"},
    {" expand expand_as full zeros ones ", "broadcast_to(x, shape)"},
    {" repeat repeat_interleave tile ", "reshape(broadcast_to(x[:, None], (n, times)), -1)"},
    {" unfold sliding_window_view ", "window(x, axis, width, step)"},
    {" contiguous clone copy ", "x alone, whatever its layout"},
    {" cat concatenate ", "concat([a, b], axis)"},
    {" stack ", "concat([a[None], b[None]], 0)"},
    {" gather take_along_axis ", "take(x, i, axis)"},
    {" index_select embedding ", "x[i]"},
    {" astype to type float half double int long bool bfloat16 ", "cast(x, dtype)"},
    {" dot mm bmm mv linear einsum ", "a @ b"},
    {" outer ", "a[:, None] * b"},
    {" range ", "arange(n)"},
    {" clamp ", "clip(x, lo, hi)"},
    {" masked_fill ", "where(c, a, b)"},
    {" amax ", "max(x, axis)"},
    {" amin ", "min(x, axis)"},
    {" std ", "sqrt(var(x, axis))"},
    {" norm ", "sqrt(sum(x * x, axis))"},
    {" pow power square cbrt exp10 ", "x ** n"},
    {" log10 ", "log(x) / log(10)"},
    {" erfc ", "1 - erf(x)"},
    {" sinc ", "sin(x) / x, with x times pi"},
    {" isfinite ", "abs(x) < inf"},
    {" relu6 ", "clip(x, 0, 6)"},
    {" leaky_relu ", "prelu(x, slope)"},
    {" elu celu selu ", "where(x > 0, x, alpha * expm1(x))"},
    {" glu ", "a * sigmoid(b)"},
    {" swish ", "silu(x)"},
    {" softmin ", "softmax(-x, axis)"},
    {" mod remainder ", "a % b"},
    {" median mode erfinv nanmax nanmin nansum nanmean fmax fmin cummax cummin cumprod rand randn ", NULL},
};

static int find_foreign(wk_span name) {
    for (int i = 0; i < WK_COUNT(foreign); i++)
        for (const char *at = foreign[i].names + 1; *at; at += strcspn(at, " ") + 1)
            if (strncmp(at, name.start, (size_t)name.length) == 0 && at[name.length] == ' ')
                return i;
    return -1;
}

wk_status wk_refuse_function(const char *program, wk_span name) {
    const int known = find_foreign(name);
    wk_suggestion suggestion = {name};
    for (const wk_operator *row = wk_operators; known < 0 && row < wk_operators + WK_OP_COUNT; row++)
        if (row->parameters[0])
            wk_suggestion_offer(&suggestion, row->name, strlen(row->name));
    wk_set_unknown_word_error(program, "function", &suggestion);
    if (known >= 0 && foreign[known].spelling)
        wk_set_error("%s; write %s", wk_last_error(), foreign[known].spelling);
    return WK_ERROR_PROGRAM;
}

void wk_append_signature(const char *lead, int op) {
    const wk_operator *const row = &wk_operators[op];
    wk_set_error("%s; %s %s", wk_last_error(), lead, row->name);
    for (int i = 0; row->parameters[i]; i++)
        wk_set_error("%s%s%s%s", wk_last_error(), i ? ", " : "(", row->parameters[i],
                     row->parameters[i + 1] ? "" : ")");
}

wk_status wk_refuse_attribute(const char *program, wk_span name) {
    wk_set_error_at(program, name.start, "there is no '.%.*s', as only .T and .mT follow a dot",
                    WK_QUOTE(name));
    const int op = wk_find_function(name.start, name.length), known = find_foreign(name);
    if (op >= 0)
        wk_append_signature("write", op);
    else if (known >= 0 && foreign[known].spelling)
        wk_set_error("%s; write %s", wk_last_error(), foreign[known].spelling);
    return WK_ERROR_PROGRAM;
}
