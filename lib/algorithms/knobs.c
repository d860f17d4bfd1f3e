#include "algorithms/knobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "algorithms/algorithm.h"

_Static_assert(sizeof(wk_completion) == sizeof(int) && sizeof(wk_caching) == sizeof(int) &&
                   sizeof(wk_folding) == sizeof(int),
               "a knob is an int");

static const wk_knob caching_knob = WK_WORD_KNOB(caching, "", "cached", "nontemporal");

static const wk_knob *knobs_of(const wk_config *config) {
    return (config->delegate ? config->delegate : config->algorithm)->knobs;
}

static int value_of(const wk_config *config, const wk_knob *knob) {
    int value;
    memcpy(&value, (const char *)config + knob->field, sizeof value);
    return value;
}

bool wk_knobs_are_valid(const wk_config *config) {
    for (const wk_knob *knob = knobs_of(config); knob && knob->field; knob++) {
        const int value = value_of(config, knob);
        if (knob->name ? value < !(knob->traits & WK_KNOB_OPTIONAL) || value > knob->most ||
                             (knob->traits & WK_KNOB_POWER_OF_TWO && value & (value - 1))
                       : value < 0 || value >= WK_COUNT(knob->words) || !knob->words[value])
            return false;
    }
    return true;
}

static void print_knob(wk_config *config, const wk_knob *knob) {
    const int value = value_of(config, knob);
    const size_t length = strlen(config->name);
    if (knob->name && value)
        snprintf(config->name + length, WK_NAME_BYTES - length, ":%s=%d", knob->name, value);
    else if (!knob->name && *knob->words[value])
        snprintf(config->name + length, WK_NAME_BYTES - length, ":%s", knob->words[value]);
}

void wk_print_name(wk_config *config) {
    snprintf(config->name, WK_NAME_BYTES, "%s%s%s", config->algorithm->name, config->delegate ? ":" : "",
             config->delegate ? config->delegate->name : "");
    for (const wk_knob *knob = knobs_of(config); knob && knob->field; knob++)
        print_knob(config, knob);
    print_knob(config, &caching_knob);
}

/* Steps over the word and the mark after it, if they are next. The end counts as a colon. */
static bool take(const char **at, const char *word, char mark) {
    const size_t length = word ? strlen(word) : 0;
    if (!length || strncmp(*at, word, length) != 0 || ((*at)[length] ? (*at)[length] : ':') != mark)
        return false;
    *at += length + ((*at)[length] != '\0');
    return true;
}

static const wk_algorithm *take_algorithm(const char **at) {
    for (int i = 0; i < wk_algorithm_count; i++)
        if (take(at, wk_algorithms[i]->name, ':'))
            return wk_algorithms[i];
    return NULL;
}

/* A knob that is not next gets the value at which it is not printed. */
static int take_knob(const char **at, const wk_knob *knob) {
    if (take(at, knob->name, '=')) {
        char *end;
        const long number = strtol(*at, &end, 10);
        *at = end + (*end == ':');
        return (int)wk_clamp(number, -1, INT32_MAX);
    }
    int silent = 0;
    for (int value = WK_COUNT(knob->words) - 1; value >= 0; value--) {
        if (take(at, knob->words[value], ':'))
            return value;
        silent = knob->words[value] && !*knob->words[value] ? value : silent;
    }
    return silent;
}

bool wk_parse_name(const char *name, wk_config *out) {
    const char *at = name;
    *out = (wk_config){take_algorithm(&at)};
    if (!out->algorithm || (out->algorithm->restate && !(out->delegate = take_algorithm(&at))))
        return false;
    for (const wk_knob *knob = knobs_of(out); knob && knob->field; knob++)
        memcpy((char *)out + knob->field, &(int){take_knob(&at, knob)}, sizeof(int));
    out->caching = (wk_caching)take_knob(&at, &caching_knob);
    if (!wk_knobs_are_valid(out))
        return false;
    /* Which also refuses anything left over, and a number that is written in some other way. */
    wk_print_name(out);
    return strcmp(out->name, name) == 0;
}
