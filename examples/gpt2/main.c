/* Greedy generation from GPT-2, with wavekit as the only compute library: token ids in, token ids out. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "weights.h"

/* clang-format off */
#define ROW(name, data, length) {name, data, WK_F32, 2, (int64_t[]){1, length}}
#define ON_HOST(name, dtype, variable) {name, (void *)&(variable), dtype}
#define BIAS(name, key, length) ROW(name, weights_find(&m->weights, layer, key, length), length)
#define TABLE(name, key, rows) \
    {name, weights_find(&m->weights, -1, key, (rows) * m->width), WK_F32, 2, (int64_t[]){rows, m->width}}
/* GPT-2 stores a layer as (inputs, outputs), which is conv1x1's w with other strides. */
#define LINEAR(name, key, inputs, outputs)                                             \
    {name, weights_find(&m->weights, layer, key, (inputs) * (outputs)), WK_F32, 2, \
     (int64_t[]){outputs, inputs}, (int64_t[]){1, outputs}}
/* Three axes: the head, the position, and the head's own width. */
#define HEADS(name, data, positions, head_stride) \
    {name, data, WK_F32, 3, (int64_t[]){m->heads, positions, m->head_width}, (int64_t[]){head_stride, m->head_width, 1}}
#define PER_HEAD(name, data) HEADS(name, data, 1, m->head_width)
#define CACHE(name, data) HEADS(name, data, m->positions, m->positions * m->head_width)

#define NORMALIZE "n = (x - mean(x, -1)) * rsqrt(var(x, -1) + host(epsilon)) * gain + shift\n"
#define NORM_TENSORS(key)                                                                \
    ROW("x", m->x, m->width), ON_HOST("epsilon", WK_F32, m->epsilon), BIAS("gain", key ".weight", m->width), \
    BIAS("shift", key ".bias", m->width)

#define EVALUATE(program, ...)                                                                               \
    do {                                                                                                     \
        const wk_tensor tensors[] = {__VA_ARGS__};                                                           \
        check(wk_evaluate(m->context, program, tensors, sizeof tensors / sizeof *tensors, NULL, NULL));      \
    } while (0)
/* clang-format on */

typedef struct {
    wk_context *context;
    weights weights;
    int64_t layers, heads, width, head_width, positions, vocabulary;
    float epsilon;
    float *x, *qkv, *attended, *cache; /* the cache has each layer's keys, then its values */
    int32_t *choice;
    wk_plan *attention;
} model;

/* The one program whose lengths change. It is planned once, for a full cache. */
static void attend(model *m, int layer, int32_t position) {
    float *const keys = m->cache + m->positions * m->width * 2 * layer;
    float *const values = keys + m->positions * m->width;
    EVALUATE("keys = put(k, host(position), 1); values = put(v, host(position), 1)",
             PER_HEAD("k", m->qkv + m->width), PER_HEAD("v", m->qkv + 2 * m->width),
             ON_HOST("position", WK_I32, position), CACHE("keys", keys), CACHE("values", values));

    const float scale = 1 / sqrtf((float)m->head_width);
    int64_t seen[] = {m->heads, m->positions, m->head_width};
    const int64_t strides[] = {m->positions * m->head_width, m->head_width, 1};
    const wk_tensor tensors[] = {PER_HEAD("q", m->qkv),
                                 {"keys", keys, WK_F32, 3, seen, strides},
                                 {"values", values, WK_F32, 3, seen, strides},
                                 ON_HOST("scale", WK_F32, scale),
                                 PER_HEAD("y", m->attended)};
    if (!m->attention)
        check(wk_plan_create(m->context, "y = sum(softmax(sum(q * keys, 2) * host(scale), 1) * values, 1)",
                             tensors, sizeof tensors / sizeof *tensors, "dynamic=1", &m->attention));
    seen[1] = position + 1;
    check(wk_plan_run_resized(m->attention, tensors, NULL, 0, NULL));
}

static void run_layer(model *m, int layer, int32_t position) {
    const int64_t width = m->width;
    EVALUATE(NORMALIZE "qkv = conv1x1(n, w) + b", NORM_TENSORS("ln_1"),
             LINEAR("w", "attn.c_attn.weight", width, 3 * width), BIAS("b", "attn.c_attn.bias", 3 * width),
             ROW("qkv", m->qkv, 3 * width));
    attend(m, layer, position);
    EVALUATE("y = x + (conv1x1(a, w) + b)", ROW("x", m->x, width), ROW("a", m->attended, width),
             LINEAR("w", "attn.c_proj.weight", width, width), BIAS("b", "attn.c_proj.bias", width),
             ROW("y", m->x, width));
    EVALUATE(NORMALIZE "y = x + (conv1x1(gelu_tanh(conv1x1(n, up) + a), down) + b)", NORM_TENSORS("ln_2"),
             LINEAR("up", "mlp.c_fc.weight", width, 4 * width), BIAS("a", "mlp.c_fc.bias", 4 * width),
             LINEAR("down", "mlp.c_proj.weight", 4 * width, width), BIAS("b", "mlp.c_proj.bias", width),
             ROW("y", m->x, width));
}

static void feed(model *m, int32_t token, int32_t position) {
    EVALUATE("x = take(words, host(token), 0) + take(places, host(position), 0)",
             TABLE("words", "wte.weight", m->vocabulary), TABLE("places", "wpe.weight", m->positions),
             ON_HOST("token", WK_I32, token), ON_HOST("position", WK_I32, position),
             ROW("x", m->x, m->width));
    for (int layer = 0; layer < m->layers; layer++)
        run_layer(m, layer, position);
}

static int32_t predict(const model *m) {
    const int layer = -1;
    EVALUATE(NORMALIZE "token = argmax(conv1x1(n, words), -1)", NORM_TENSORS("ln_f"),
             TABLE("words", "wte.weight", m->vocabulary), {"token", m->choice, WK_I32});
    int32_t token;
    check(wk_download(m->context, &token, m->choice, sizeof token));
    return token;
}

static void *allocate(const model *m, int64_t count, int64_t elements) {
    void *data;
    if (count > INT64_MAX / 4 / elements)
        fail("config.json describes a model that is too large");
    check(wk_alloc(m->context, (size_t)(count * elements) * 4, &data));
    return data;
}

static model open_model(const char *folder) {
    model m = {0};
    check(wk_context_create(NULL, &m.context));
    m.weights = weights_open(m.context, folder);
    m.layers = weights_count(&m.weights, "n_layer");
    m.heads = weights_count(&m.weights, "n_head");
    m.width = weights_count(&m.weights, "n_embd");
    m.positions = weights_count(&m.weights, "n_positions");
    m.vocabulary = weights_count(&m.weights, "vocab_size");
    m.epsilon = (float)weights_setting(&m.weights, "layer_norm_epsilon");
    m.head_width = m.width / m.heads;
    if (m.width % m.heads)
        fail("in config.json, n_head does not divide n_embd");
    m.x = allocate(&m, 1, m.width);
    m.qkv = allocate(&m, 3, m.width);
    m.attended = allocate(&m, 1, m.width);
    m.cache = allocate(&m, 2 * m.layers, m.positions * m.width);
    m.choice = allocate(&m, 1, 1);
    return m;
}

static void close_model(model *m) {
    void *const buffers[] = {m->x, m->qkv, m->attended, m->cache, m->choice};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        wk_free(m->context, buffers[i]);
    wk_plan_destroy(m->attention);
    weights_close(&m->weights);
    wk_context_destroy(m->context);
}

static int32_t parse_number(const char *text, int64_t most, const char *what) {
    char *end;
    const long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < 0 || number > most)
        fail("%s must be from 0 to %lld, not '%s'", what, (long long)most, text);
    return (int32_t)number;
}

static int32_t parse_token(const model *m, const char *text) {
    return parse_number(text, m->vocabulary - 1, "a token");
}

int main(int argc, char **argv) {
    if (argc < 4)
        fail("usage: gpt2 FOLDER COUNT TOKEN...\nPrints the COUNT token ids that follow. WAVEKIT_DEVICE "
             "picks the device.");
    model m = open_model(argv[1]);
    char **const prompt = argv + 3;
    const int prompt_length = argc - 3;
    if (prompt_length > m.positions)
        fail("the model takes %lld tokens at most", (long long)m.positions);
    const int count = parse_number(argv[2], m.positions - prompt_length + 1, "the count");
    for (int i = 0; i < prompt_length; i++)
        parse_token(&m, prompt[i]); /* a bad one is refused before any work */

    int32_t token = 0;
    for (int32_t position = 0; count && position < prompt_length + count - 1; position++) {
        feed(&m, position < prompt_length ? parse_token(&m, prompt[position]) : token, position);
        if (position >= prompt_length - 1) {
            token = predict(&m);
            printf("%d\n", token);
            fflush(stdout);
        }
    }
    close_model(&m);
    return EXIT_SUCCESS;
}
