/* Takes an expanded sum apart. With `shift` and `rescaling` the same for every position,
 *
 *   sum(exp(score - shift) * rescaling * factor * value)
 *       = exp(top - shift) * rescaling * sum(exp(score - top) * factor * value)
 *
 * so those two can wait for the end of the pass, and may depend on what it finds. */
#include <math.h>

#include "fuse/attention/finder.h"

enum { MOST_FACTORS = 32 };

typedef struct {
    int expression;
    bool divides, is_masked;
} factor;

typedef struct {
    int count;
    factor items[MOST_FACTORS];
    int mask; /* of a where(mask, ..., 0) among them, or WK_NO_VALUE */
} product;

typedef struct {
    wk_expressions *all;
    wk_attention_parts *parts;
    int position, always;
    int score, within, has_positions; /* the statistics must be of this score, where `within` holds */
    int weighted_sum;                 /* what the group's own sum comes to */
    int *resolved;                    /* of each expression, plus 1 */
} factorer;

static const wk_expression *item(const factorer *f, int expression) { return &f->all->items[expression]; }
static int argument(const factorer *f, int expression, int i) { return item(f, expression)->value.args[i]; }

static bool is(const factorer *f, int expression, wk_op op) {
    return item(f, expression)->value.kind == WK_VALUE_OPERATION && item(f, expression)->value.op == op;
}

static bool varies(const factorer *f, int expression, uint32_t axes) {
    return item(f, expression)->axes & axes;
}
static bool has_positions(const factorer *f, int expression) {
    return varies(f, expression, f->all->expansion->positions);
}

static int real(const factorer *f, double number) {
    return wk_express_constant(f->all, WK_F32, (wk_constant){.real = number});
}

static int apply(const factorer *f, wk_op op, int a, int b) {
    return wk_express(f->all, op, WK_F32, a, b, 0);
}
static int choose(const factorer *f, int condition, int a, int b) {
    return condition == f->always ? a : wk_express(f->all, WK_OP_WHERE, WK_F32, condition, a, b);
}

static int result(const factorer *f, int source, uint32_t axes, bool is_inner_sum) {
    return wk_intern(f->all, (wk_expression){{WK_VALUE_RESULT, WK_F32, source}, axes, is_inner_sum});
}

/* ---- Products ---- */

static int without_casts(const factorer *f, int expression) {
    while (is(f, expression, WK_OP_CAST) && item(f, expression)->value.type == WK_I64)
        expression = argument(f, expression, 0);
    return expression;
}

static bool is_length_mask(const factorer *f, int condition) {
    return is(f, condition, WK_OP_LESS) && without_casts(f, argument(f, condition, 0)) == f->position &&
           !has_positions(f, argument(f, condition, 1)) && !item(f, condition)->has_inner_sum;
}

static void gather(const factorer *f, factor next, product *into) {
    const int at = next.expression;
    const bool opens = !f->all->failed && !next.divides && varies(f, at, f->all->expansion->axes.reduced);
    if (opens && (is(f, at, WK_OP_MULTIPLY) || is(f, at, WK_OP_DIVIDE))) {
        gather(f, (factor){argument(f, at, 0), false, next.is_masked}, into);
        gather(f, (factor){argument(f, at, 1), is(f, at, WK_OP_DIVIDE), next.is_masked}, into);
    } else if (opens && is(f, at, WK_OP_WHERE) && item(f, at)->has_statistic && into->mask == WK_NO_VALUE &&
               argument(f, at, 2) == real(f, 0) && is_length_mask(f, argument(f, at, 0))) {
        into->mask = argument(f, at, 0);
        gather(f, (factor){argument(f, at, 1), false, true}, into);
    } else if (into->count < MOST_FACTORS) {
        into->items[into->count++] = next;
    } else {
        wk_express_failure(f->all);
    }
}

static product product_of(const factorer *f, int expression) {
    product found = {.mask = WK_NO_VALUE};
    gather(f, (factor){expression}, &found);
    return found;
}

static void multiply(const factorer *f, int *so_far, factor by) {
    if (*so_far == WK_NO_VALUE && !by.divides)
        *so_far = by.expression;
    else
        *so_far = apply(f, by.divides ? WK_OP_DIVIDE : WK_OP_MULTIPLY,
                        *so_far == WK_NO_VALUE ? real(f, 1) : *so_far, by.expression);
}

/* A scale that is the same along the depth goes to the score, so a quantised key keeps its few bits. */
static int factor_inner_sum(const factorer *f, int fed) {
    const product terms = product_of(f, fed);
    const uint32_t depth = f->all->expansion->depth;
    int query = WK_NO_VALUE, key = WK_NO_VALUE;
    for (int i = 0; i < terms.count; i++)
        if (varies(f, terms.items[i].expression, depth))
            multiply(f, has_positions(f, terms.items[i].expression) ? &key : &query, terms.items[i]);
    const bool is_another =
        f->parts->key != WK_NO_VALUE && (f->parts->key != key || f->parts->query != query);
    if (query == WK_NO_VALUE || key == WK_NO_VALUE || is_another)
        return wk_express_failure(f->all);
    f->parts->query = query, f->parts->key = key;
    int sum = result(f, 0, (item(f, query)->axes | item(f, key)->axes) & ~depth, true);
    for (int i = 0; i < terms.count; i++)
        if (!varies(f, terms.items[i].expression, depth))
            multiply(f, &sum, terms.items[i]);
    return sum;
}

/* ---- Statistics ---- */

static int resolve(const factorer *f, int expression);

/* Which argument of a sum or difference has the score, if the other is only a shift; else -1. */
static int shifted_side(const factorer *f, int exponent) {
    const bool adds = is(f, exponent, WK_OP_ADD);
    if ((adds || is(f, exponent, WK_OP_SUBTRACT)) && !has_positions(f, argument(f, exponent, 1)))
        return 0;
    return adds && !has_positions(f, argument(f, exponent, 0)) ? 1 : -1;
}

static int score_in(const factorer *f, int exponent) {
    while (item(f, exponent)->has_statistic && shifted_side(f, exponent) >= 0)
        exponent = argument(f, exponent, shifted_side(f, exponent));
    return item(f, exponent)->has_statistic ? wk_express_failure(f->all) : exponent;
}

/* The exponent where the score is at its top. */
static int at_top(const factorer *f, int exponent) {
    if (exponent == f->score)
        return result(f, WK_TOP_RESULT, 0, false);
    const int side = shifted_side(f, exponent);
    if (side < 0)
        return wk_express_failure(f->all);
    return apply(f, item(f, exponent)->value.op, at_top(f, argument(f, exponent, side)),
                 resolve(f, argument(f, exponent, !side)));
}

static int resolve_statistic(const factorer *f, int statistic) {
    const int fed = argument(f, statistic, 0);
    const int top = result(f, WK_TOP_RESULT, 0, false), total = result(f, WK_TOTAL_RESULT, 0, false);
    const bool sums = is(f, statistic, WK_OP_SUM);
    if (argument(f, statistic, 1) != f->within || (sums ? !is(f, fed, WK_OP_EXP) : fed != f->score))
        return wk_express_failure(f->all);
    if (is(f, statistic, WK_OP_MAX))
        return top;
    if (!sums)
        return choose(f, wk_express(f->all, WK_OP_ISINF, WK_BOOL, top, 0, 0), top,
                      apply(f, WK_OP_ADD, top, apply(f, WK_OP_LOG, total, 0)));
    const int scale = apply(f, WK_OP_EXP, at_top(f, argument(f, fed, 0)), 0);
    return choose(f, f->has_positions, apply(f, WK_OP_MULTIPLY, total, scale), real(f, 0));
}

/* The same value, from the results of the pass. */
static int resolve(const factorer *f, int expression) {
    const wk_expression *const at = item(f, expression);
    if (f->all->failed || has_positions(f, expression) || (at->has_inner_sum && !at->has_statistic))
        return wk_express_failure(f->all);
    if (!at->has_statistic)
        return expression;
    if (f->resolved[expression])
        return f->resolved[expression] - 1;
    wk_value value = at->value;
    int made;
    if (value.kind == WK_VALUE_RESULT) {
        made = f->weighted_sum;
    } else if (wk_operators[value.op].kind == WK_KIND_REDUCTION) {
        made = resolve_statistic(f, expression);
    } else {
        for (int i = 0; i < wk_operators[value.op].arity; i++)
            value.args[i] = resolve(f, value.args[i]);
        made = wk_express_like(f->all, value, NULL);
    }
    f->resolved[expression] = made + 1;
    return made;
}

/* ---- The outer sum ---- */

static int find_exponential(const factorer *f, const product *terms) {
    for (int i = 0; i < terms->count; i++) {
        const int at = terms->items[i].expression;
        if (is(f, at, WK_OP_EXP) && !terms->items[i].divides && item(f, at)->has_inner_sum &&
            has_positions(f, at))
            return i;
    }
    return -1;
}

static int length_under(const factorer *f, int within, int bound) {
    return within == f->always ? bound : argument(f, within, 1);
}

/* Under a softmax with a length, a sum that has none still reads every value. */
static void find_lengths(factorer *f, int within, int mask, int bound) {
    f->parts->length = length_under(f, within, bound);
    f->within = mask == WK_NO_VALUE ? within : mask;
    if (within != f->always && f->within != within)
        wk_express_failure(f->all);
    f->parts->score = f->within == within ? f->score : choose(f, mask, f->score, real(f, -INFINITY));
    const int length = length_under(f, f->within, bound);
    f->has_positions =
        wk_express(f->all, WK_OP_GREATER, WK_BOOL, length,
                   wk_express_constant(f->all, item(f, length)->value.type, (wk_constant){0}), 0);
}

static void factor_outer_sum(factorer *f, int fed, int within, int bound) {
    const wk_axes *const axes = &f->all->expansion->axes;
    wk_attention_parts *const parts = f->parts;
    const product terms = product_of(f, fed);
    const int exponential = find_exponential(f, &terms);
    if (exponential < 0) {
        wk_express_failure(f->all);
        return;
    }
    const int exponent = argument(f, terms.items[exponential].expression, 0);
    f->score = score_in(f, exponent);
    find_lengths(f, within, terms.mask, bound);
    parts->channels = ((1u << axes->rank) - 1) &
                      ~(axes->reduced | item(f, parts->score)->axes | item(f, parts->length)->axes);

    int rescaling = apply(f, WK_OP_EXP, at_top(f, exponent), 0);
    for (int i = 0; i < terms.count; i++) {
        const factor next = terms.items[i];
        const bool is_value = varies(f, next.expression, parts->channels);
        if (i == exponential)
            f->all->failed |= terms.mask != WK_NO_VALUE && !next.is_masked;
        else if (!has_positions(f, next.expression))
            multiply(f, &rescaling, (factor){resolve(f, next.expression), next.divides});
        else if (next.is_masked || item(f, next.expression)->has_statistic ||
                 (is_value && item(f, next.expression)->has_inner_sum))
            wk_express_failure(f->all);
        else
            multiply(f, is_value ? &parts->value : &parts->factor, next);
    }
    f->all->failed |= parts->value == WK_NO_VALUE || !item(f, f->score)->has_inner_sum;
    f->weighted_sum = apply(f, WK_OP_MULTIPLY, result(f, WK_WEIGHTED_RESULT, 0, false),
                            choose(f, f->has_positions, rescaling, real(f, 0)));
}

wk_status wk_factor_attention(wk_expressions *all, wk_attention_parts *out) {
    const wk_expansion *const from = all->expansion;
    *out = (wk_attention_parts){.key = WK_NO_VALUE, .factor = WK_NO_VALUE, .value = WK_NO_VALUE};
    factorer f = {all, out};
    int *of;
    WK_NEW(all->arena, all->items, WK_MOST_EXPRESSIONS);
    WK_NEW(all->arena, f.resolved, WK_MOST_EXPRESSIONS);
    WK_NEW(all->arena, of, (size_t)from->body.value_count);
    WK_NEW(all->arena, out->outputs, (size_t)from->body.output_count);
    f.always = wk_express_constant(all, WK_BOOL, (wk_constant){true});
    for (int i = 0; i < from->body.value_count && !all->failed; i++) {
        const wk_value value = from->body.values[i];
        const bool is_inner_sum =
            value.kind == WK_VALUE_OPERATION && value.op == WK_OP_SUM && value.source == WK_OVER_DEPTH;
        of[i] = is_inner_sum ? factor_inner_sum(&f, of[value.args[0]]) : wk_express_like(all, value, of);
    }
    f.position = of[from->position];
    if (!all->failed)
        factor_outer_sum(&f, of[from->fed], of[from->within], of[from->length_bound]);
    for (int i = 0; i < from->body.output_count; i++)
        out->outputs[i] = resolve(&f, of[from->body.outputs[i].value]);
    return WK_OK;
}
