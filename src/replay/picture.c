/* picture.c - two charts on one axis of time: the CPUs in use, and the jobs that wait. */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "replay/figures.h"

enum {
    COLUMNS = 420,
    COLUMN_WIDTH = 2,
    LEFT = 64,
    PANEL_HEIGHT = 170,
    PANEL_PITCH = 225,
    TOP = 40,
    WIDTH = LEFT + COLUMNS * COLUMN_WIDTH + 28,
    HEIGHT = TOP + 2 * PANEL_PITCH,
};

struct panel {
    const char *title;
    const char *colour;
    const char *unit;
    int top;
    double full; /* the value at its top */
    double means[COLUMNS];
};

/* Adds a value that holds over a stretch of time, which is given in columns. */
static void add_stretch(struct panel *panel, double from, double until, double value)
{
    for (int column = (int)from; column < COLUMNS && column < until; column++)
        panel->means[column] += value * (MIN(until, column + 1) - MAX(from, column));
}

/* The least of 1, 2 and 5 times a power of ten that is not under `value`. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(MAX(value, 1))));

    return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

static void draw_panel(FILE *to, const struct panel *panel)
{
    int bottom = panel->top + PANEL_HEIGHT;

    fprintf(to, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\" font-size=\"14\">%s</text>\n", LEFT,
            panel->top - 12, panel->title);
    for (int half = 0; half <= 2; half++)
        fprintf(to,
                "<path d=\"M%d %dh%d\" stroke=\"#ddd\"/><text x=\"%d\" y=\"%d\" "
                "text-anchor=\"end\">%g%s</text>\n",
                LEFT, bottom - half * PANEL_HEIGHT / 2, COLUMNS * COLUMN_WIDTH, LEFT - 8,
                bottom - half * PANEL_HEIGHT / 2 + 4, panel->full * half / 2, panel->unit);
    fprintf(to, "<path fill=\"%s\" d=\"M%d %d", panel->colour, LEFT, bottom);
    ARRAY_EACH (mean, panel->means)
        fprintf(to, "V%.1fh%d", bottom - PANEL_HEIGHT * *mean / panel->full, COLUMN_WIDTH);
    fprintf(to, "V%dz\"/>\n", bottom);
}

static void draw_time_axis(FILE *to, int y, double span_s)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}};
    size_t unit = COUNT(units) - 1;

    while (unit > 0 && span_s < 5 * units[unit].seconds)
        unit--;

    double span = span_s / units[unit].seconds;
    double step = round_up(span / 10);

    for (int tick = 0; tick * step <= span; tick++)
        fprintf(to, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
                LEFT + COLUMNS * COLUMN_WIDTH * tick * step / span, y, tick * step);
    fprintf(to,
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s since the first submission</text>\n",
            LEFT + COLUMNS * COLUMN_WIDTH / 2, y + 22, units[unit].name);
}

void draw_replay(FILE *to, const struct replay_result *result, int64_t ncpus)
{
    struct panel use = {"CPUs in use", "#3b75af", "%", TOP, 100};
    struct panel backlog = {"Backlog: jobs waiting", "#d9822b", "", TOP + PANEL_PITCH, 1};
    const struct sample *samples = result->samples;
    double span_s = result->sample_count
                        ? (double)(samples[result->sample_count - 1].time_s - samples->time_s)
                        : 0;

    span_s = MAX(span_s, 1);
    for (size_t i = 0; i + 1 < result->sample_count; i++) {
        double from = (double)(samples[i].time_s - samples->time_s) / span_s * COLUMNS;
        double until = (double)(samples[i + 1].time_s - samples->time_s) / span_s * COLUMNS;

        add_stretch(&use, from, until, 100 * (double)samples[i].busy_cpus / (double)ncpus);
        add_stretch(&backlog, from, until, (double)samples[i].waiting_jobs);
    }
    ARRAY_EACH (mean, backlog.means)
        backlog.full = MAX(backlog.full, round_up(*mean - 1e-6));
    fprintf(to,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
            "font-family=\"sans-serif\" font-size=\"12\" fill=\"#333\">\n"
            "<title>Use and backlog of %" PRId64 " CPUs over time</title>\n"
            "<rect width=\"%d\" height=\"%d\" fill=\"white\"/>\n",
            WIDTH, HEIGHT, ncpus, WIDTH, HEIGHT);
    draw_panel(to, &use);
    draw_panel(to, &backlog);
    draw_time_axis(to, backlog.top + PANEL_HEIGHT + 18, span_s);
    fputs("</svg>\n", to);
}
