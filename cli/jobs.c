/* Lists of problems, as a file or the command line gives them. */
#include "jobs.h"

#include <string.h>

#include "base/numbers.h"
#include "problem.h"

/* The next word of the line, with its quotes taken off as a shell would; NULL at the end or at a comment. */
static wk_status next_word(char **line, char **out) {
    char *from = *line + strspn(*line, " \t\r"), *to = from, quote = 0;
    *out = *from && *from != '#' ? from : NULL;
    for (; *out && *from && (quote || !strchr(" \t\r", *from)); from++)
        if (quote ? *from == quote : *from == '"' || *from == '\'')
            quote = quote ? '\0' : *from;
        else
            *to++ = *from;
    *line = from + (*from != '\0');
    *to = '\0';
    return quote ? wk_fail(WK_ERROR_ARGUMENT, "a %c is never closed", quote) : WK_OK;
}

static bool is_program(const char *word) { return strchr(word, '=') || *word == '@'; }

/* The slips that would otherwise be blamed on the program or a tensor. */
static const char *fault_of(const job *j) {
    static const char *const curly_quotes[] = {"\u2018", "\u201C"};
    if (!j->word_count)
        return "there is no program; a line is [LABEL] \"PROGRAM\" TENSOR...";
    for (int i = 0; i < WK_COUNT(curly_quotes); i++)
        if (strstr(j->label, curly_quotes[i]) == j->label ||
            strstr(j->words[0], curly_quotes[i]) == j->words[0])
            return "its quotes are curly; write \" or '";
    for (int i = 0; i < j->word_count; i++) {
        if (strncmp(j->words[i], "--", 2) == 0)
            return "the only flag that a line takes is --options=LIST, as one word";
        if (strcmp(j->words[i], "=") == 0)
            return "a program with spaces needs quotes";
    }
    return is_program(j->words[0])
               ? NULL
               : "the word after the label is no program; a label with spaces needs quotes";
}

static wk_status parse_line(wk_arena *arena, char *line, job *out) {
    static const char options_flag[] = "--options=";
    for (char *word;;) {
        WK_TRY(next_word(&line, &word));
        if (!word)
            break;
        if (strncmp(word, options_flag, strlen(options_flag)) == 0)
            out->options = word + strlen(options_flag);
        else if (!out->label && !out->word_count && !is_program(word))
            out->label = word;
        else
            WK_APPEND(arena, out->words, out->word_count, word);
    }
    if (!out->label && out->word_count)
        out->label = out->words[0];
    out->fault = out->label ? fault_of(out) : NULL;
    return WK_OK;
}

wk_status jobs_parse(wk_arena *arena, const char *name, const char *text, const char *options,
                     job_list *out) {
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    char *rest = wk_arena_string(arena, text, strlen(text));
    if (!rest)
        return wk_out_of_memory();
    *out = (job_list){.file = name};
    for (int number = 1; rest; number++) {
        job parsed = {.options = options, .line = number};
        const wk_status status = parse_line(arena, strsep(&rest, "\n"), &parsed);
        if (status != WK_OK)
            return wk_fail(status, "%s, line %d: %s", name, number, wk_last_error());
        if (parsed.label)
            WK_APPEND(arena, out->at, out->count, parsed);
    }
    return out->count ? WK_OK : wk_fail(WK_ERROR_ARGUMENT, "%s: it has no problems", name);
}

wk_status jobs_given(wk_arena *arena, const arguments *given, job_list *out) {
    const char *text;
    if (given->suite) {
        WK_TRY(model_operators(arena, &text));
        return jobs_parse(arena, "the suite", text, given->options, out);
    }
    if (!given->file == !given->word_count)
        return wk_fail(WK_ERROR_ARGUMENT, "give either a program and its tensors, or --file");
    if (given->file) {
        WK_TRY(read_text(arena, given->file, &text));
        return jobs_parse(arena, strcmp(given->file, "-") == 0 ? "standard input" : given->file, text,
                          given->options, out);
    }
    *out = (job_list){0};
    WK_APPEND(arena, out->at, out->count,
              (job){given->words[0], given->options, given->words, given->word_count});
    return WK_OK;
}
