#include "filter/filters.h"

#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/words.h"
#include "client/spec.h"
#include "filter/job_desc.h"
#include "filter/sandbox.h"
#include "wire/filter_source.h"

#define PARTITIONS "partitions" /* in the registry */

struct filters {
    FilterCall *policy; /* the last call that had the filters and the queues */
    lua_State **states; /* for each filter; NULL until it is next needed */
    const FilterRecord *running;
    bool is_loaded; /* that one's state */
    struct job_desc desc, job;
    struct text source, message;
};

struct filters *filters_new(void)
{
    struct filters *filters = NEW(struct filters);

    filters->policy = WIRE_NEW(filter_call);
    return filters;
}

static void unload(struct filters *filters)
{
    for (size_t i = 0; i < filters->policy->n_filters; i++)
        if (filters->states[i])
            sandbox_free(filters->states[i]);
    free(filters->states);
    wire_free(filters->policy);
}

void filters_free(struct filters *filters)
{
    unload(filters);
    text_free(&filters->source);
    text_free(&filters->message);
    free(filters);
}

static void load(lua_State *lua, struct filters *filters)
{
    text_clear(&filters->source);
    filter_source_decode(&filters->source, filters->running->source);
    text_to_unix(&filters->source);

    const char *source = text_string(&filters->source);
    size_t shebang = *source == '#' ? strcspn(source, "\n") : 0;

    lua_getglobal(lua, "slurm");
    lua_pushstring(lua, filters->policy->cluster);
    lua_setfield(lua, -2, "CLUSTER_NAME");
    push_partitions(lua, filters->policy->queues, filters->policy->n_queues);
    lua_setfield(lua, LUA_REGISTRYINDEX, PARTITIONS);
    if (luaL_loadbufferx(lua, source + shebang, filters->source.size - shebang,
                         lua_pushfstring(lua, "=%s", filters->running->name), "t") != LUA_OK)
        lua_error(lua);
    lua_call(lua, 0, 0);
    if (lua_getglobal(lua, "slurm_job_submit") != LUA_TFUNCTION)
        luaL_error(lua, "%s defines no function slurm_job_submit", filters->running->name);
}

/* All that may raise an error is done in here. It returns what the filter has. */
static int run(lua_State *lua)
{
    struct filters *filters = lua_touserdata(lua, 1);
    const FilterCall *call = filters->desc.call;

    if (!filters->is_loaded)
        load(lua, filters);
    if (!call->caller ||
        lua_getglobal(lua, call->job ? "slurm_job_modify" : "slurm_job_submit") == LUA_TNIL)
        return 0;
    push_job_desc(lua, &filters->desc);
    if (call->job)
        push_job_desc(lua, &filters->job);
    lua_getfield(lua, LUA_REGISTRYINDEX, PARTITIONS);
    lua_pushinteger(lua, call->caller->uid);
    lua_call(lua, call->job ? 4 : 3, 1);
    return 1;
}

/* A state that has failed is made afresh, so that what it has hoarded is freed. */
static bool accepts(struct filters *filters, size_t index)
{
    filters->running = filters->policy->filters[index];
    filters->is_loaded = filters->states[index];

    lua_State *lua = filters->states[index] =
        filters->is_loaded ? filters->states[index] : sandbox_new();

    sandbox_set_message(lua, &filters->message);
    lua_settop(lua, 0);
    lua_pushcfunction(lua, run);
    lua_pushlightuserdata(lua, filters);

    int status = lua_pcall(lua, 1, 1, 0);

    if (status == LUA_OK) {
        bool has_accepted = lua_tonumber(lua, -1) == 0;

        if (!has_accepted && !filters->message.size)
            sandbox_tell_user(
                lua, "the submit filter %s refuses it, and does not say why; ask a manager",
                filters->running->name);
        return has_accepted;
    }
    text_clear(&filters->message);

    struct error cause;

    if (status == LUA_ERRMEM)
        error_set(&cause, "%s took over %d MB", filters->running->name, FILTER_MEMORY_MB);
    else
        error_set(&cause, "%.500s",
                  lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1)
                                                   : filters->running->name);
    sandbox_tell_user(
        lua, filters->desc.call->caller ? "a submit filter has failed: %s; tell a manager" : "%s",
        cause.text);
    sandbox_free(lua);
    filters->states[index] = NULL;
    return false;
}

FilterVerdict *filters_judge(struct filters *filters, const FilterCall *call)
{
    FilterVerdict *verdict = WIRE_NEW(filter_verdict);
    void *room = call->job ? NEW_ARRAY(char, room_for_spec(call->job->spec)) : NULL,
         *strings = NULL;

    if (call->n_filters) {
        unload(filters);
        filters->policy = wire_copy(call);
        filters->states = NEW_ARRAY(lua_State *, call->n_filters);
    }
    filters->desc = (struct job_desc){call, call->settings, call->n_settings, verdict};
    filters->job = (struct job_desc){call};
    if (call->job) {
        struct muster_job_spec spec = spec_from_view(call->job, room);

        filters->job.settings = must(settings_of_spec(&spec, &filters->job.count, &strings));
    }
    text_clear(&filters->message);
    for (size_t i = 0; i < filters->policy->n_filters && !verdict->refuses; i++)
        verdict->refuses = !accepts(filters, i);
    wire_set(&verdict->message, text_string(&filters->message));
    free((void *)filters->job.settings);
    free(strings);
    free(room);
    return verdict;
}
