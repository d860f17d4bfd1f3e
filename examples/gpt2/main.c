/* Greedy generation from GPT-2, with wavekit as the only compute library: token ids in, token ids out. */
#include <stdio.h>
#include <stdlib.h>

#include "checkpoint.h"

/* x is (1, width). The caches k and v are (heads, positions, a head's width), and outputs. */
static const char layer_program[] =
    "at = host(position); d = size(k, 2)\n"
    "h = (x - mean(x, -1)) * rsqrt(var(x, -1) + host(epsilon)) * gain1 + shift1\n"
    "z = reshape(h @ wqkv + bqkv, (3, -1, 1, d))\n"
    "k = put(z[1], at, 1); v = put(z[2], at, 1)\n"
    "p = softmax(z[0] @ k.mT * d ** -0.5, -1, length=at + 1)\n"
    "mid = x + (reshape(matmul(p, v, length=at + 1), (1, -1)) @ wo + bo)\n"
    "m = (mid - mean(mid, -1)) * rsqrt(var(mid, -1) + host(epsilon)) * gain2 + shift2\n"
    "y = mid + (gelu_tanh(m @ wu + bu) @ wd + bd)\n";

static const char prediction_program[] =
    "h = (x - mean(x, -1)) * rsqrt(var(x, -1) + host(epsilon)) * gain + shift\n"
    "token = argmax(h @ words.T, -1)\n";

/* A norm, or a linear layer, whose weight is (inputs, outputs). */
typedef struct {
    array weight, bias;
} part;

typedef struct {
    part norm1, qkv, out, norm2, up, down;
    array keys, values;
} layer;

typedef struct {
    int64_t layer_count, positions, vocabulary;
    float epsilon;
    array words, places, x, choice;
    part norm;
    layer *layers;
} model;

static void feed(const model *m, int32_t token, int32_t position) {
    EVALUATE(NULL, "x = words[host(token)] + places[host(position)]", NAMED("words", m->words),
             NAMED("places", m->places), ON_HOST("token", WK_I32, token),
             ON_HOST("position", WK_I32, position), NAMED("x", m->x));
    for (const layer *l = m->layers; l < m->layers + m->layer_count; l++)
        EVALUATE(NULL, layer_program, NAMED("x", m->x), NAMED("y", m->x),
                 ON_HOST("position", WK_I32, position), ON_HOST("epsilon", WK_F32, m->epsilon),
                 NAMED("k", l->keys), NAMED("v", l->values), NAMED("gain1", l->norm1.weight),
                 NAMED("shift1", l->norm1.bias), NAMED("wqkv", l->qkv.weight), NAMED("bqkv", l->qkv.bias),
                 NAMED("wo", l->out.weight), NAMED("bo", l->out.bias), NAMED("gain2", l->norm2.weight),
                 NAMED("shift2", l->norm2.bias), NAMED("wu", l->up.weight), NAMED("bu", l->up.bias),
                 NAMED("wd", l->down.weight), NAMED("bd", l->down.bias));
}

static int32_t predict(const model *m) {
    EVALUATE(NULL, prediction_program, NAMED("x", m->x), ON_HOST("epsilon", WK_F32, m->epsilon),
             NAMED("gain", m->norm.weight), NAMED("shift", m->norm.bias), NAMED("words", m->words),
             NAMED("token", m->choice));
    int32_t token;
    check(wk_download(context, &token, m->choice.data, sizeof token));
    return token;
}

/* Some checkpoints put "transformer." before every name. Layer -1 is for what is in no layer. */
static array load(checkpoint *from, int index, const char *name, const char *member, int64_t rows,
                  int64_t columns) {
    const char *const prefix = checkpoint_has(from, "wte.weight") ? "" : "transformer.";
    char key[128];
    if (index < 0)
        snprintf(key, sizeof key, "%s%s.%s", prefix, name, member);
    else
        snprintf(key, sizeof key, "%sh.%d.%s.%s", prefix, index, name, member);
    return checkpoint_load(from, key, rows, columns);
}

static part load_part(checkpoint *from, int index, const char *name, int64_t inputs, int64_t outputs) {
    return (part){load(from, index, name, "weight", inputs, outputs),
                  load(from, index, name, "bias", 0, outputs)};
}

static model load_model(const char *folder) {
    checkpoint from = checkpoint_open(folder);
    const int64_t heads = whole_setting(from.config, "n_head", 0),
                  width = whole_setting(from.config, "n_embd", 0);
    if (width % heads)
        fail("in config.json, n_head does not divide n_embd");
    model m = {whole_setting(from.config, "n_layer", 0), whole_setting(from.config, "n_positions", 0),
               whole_setting(from.config, "vocab_size", 0),
               (float)setting(from.config, "layer_norm_epsilon", 0)};
    m.words = load(&from, -1, "wte", "weight", m.vocabulary, width);
    m.places = load(&from, -1, "wpe", "weight", m.positions, width);
    m.norm = load_part(&from, -1, "ln_f", 0, width);
    m.x = ALLOCATE(WK_F32, 1, width);
    m.choice = ALLOCATE(WK_I32, 1);
    if (!(m.layers = calloc((size_t)m.layer_count, sizeof *m.layers)))
        fail("out of memory");
    for (int i = 0; i < m.layer_count; i++)
        m.layers[i] = (layer){load_part(&from, i, "ln_1", 0, width),
                              load_part(&from, i, "attn.c_attn", width, 3 * width),
                              load_part(&from, i, "attn.c_proj", width, width),
                              load_part(&from, i, "ln_2", 0, width),
                              load_part(&from, i, "mlp.c_fc", width, 4 * width),
                              load_part(&from, i, "mlp.c_proj", 4 * width, width),
                              ALLOCATE(WK_F32, heads, m.positions, width / heads),
                              ALLOCATE(WK_F32, heads, m.positions, width / heads)};
    checkpoint_close(&from);
    return m;
}

static int32_t parse_token(const model *m, const char *text) {
    return (int32_t)parse_number(text, m->vocabulary - 1, "a token");
}

int main(int argc, char **argv) {
    if (argc < 4)
        fail("usage: gpt2 FOLDER COUNT TOKEN...\nPrints the COUNT token ids that follow. WAVEKIT_DEVICE "
             "picks the device.");
    open_device();
    const model m = load_model(argv[1]);
    char **const prompt = argv + 3;
    const int prompt_length = argc - 3;
    if (prompt_length > m.positions)
        fail("the model takes %lld tokens at most", (long long)m.positions);
    const int64_t count = parse_number(argv[2], m.positions - prompt_length + 1, "the count");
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
    free(m.layers);
    close_device();
    return EXIT_SUCCESS;
}
