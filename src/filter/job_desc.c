#include "filter/job_desc.h"

#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "filter/sandbox.h"

enum {
    MAX_CHANGES = 200,
    MAX_CHANGE_BYTES = 64 * 1024,
};

static Setting *last_named(Setting *const *settings, size_t count, const char *name)
{
    while (count-- > 0)
        if (same_ignoring_case(settings[count]->name, name))
            return settings[count];
    return NULL;
}

/* Of a heterogeneous job, a filter sees the first component. */
const char *desc_get(const struct job_desc *desc, const char *attribute)
{
    const FilterVerdict *verdict = desc->verdict;
    const Setting *setting =
        verdict ? last_named(verdict->settings, verdict->n_settings, attribute) : NULL;
    size_t count = 0;

    while (count < desc->count && !same(desc->settings[count]->name, "last_component"))
        count++;
    if (!setting)
        setting = last_named(desc->settings, count, attribute);
    if (!setting && verdict)
        setting = last_named(desc->call->implied, desc->call->n_implied, attribute);
    return setting && setting->operation != SETTING__OPERATION__UNSET ? setting->value : NULL;
}

void desc_set(const struct job_desc *desc, const char *attribute, const char *value)
{
    FilterVerdict *verdict = desc->verdict;
    Setting *setting = last_named(verdict->settings, verdict->n_settings, attribute);
    const char *before = desc_get(desc, attribute);

    if (value ? before && same(before, value) : !before)
        return;
    if (!setting) {
        setting = WIRE_NEW(setting);
        wire_set(&setting->name, attribute);
        APPEND(verdict->settings, verdict->n_settings, setting);
    }
    wire_set(&setting->value, value ? value : "");
    setting->operation = value ? SETTING__OPERATION__SET : SETTING__OPERATION__UNSET;
}

static const struct job_desc *desc_of(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

/* For a function that is about to change it. */
static const struct job_desc *open_desc(lua_State *lua)
{
    const struct job_desc *desc = desc_of(lua);

    if (!desc->verdict)
        luaL_error(lua, "job_rec cannot be changed; change job_desc");
    else if (desc->verdict->n_settings > MAX_CHANGES ||
             lua_rawlen(lua, 2) + lua_rawlen(lua, 3) + desc->verdict->environment.len >
                 MAX_CHANGE_BYTES)
        luaL_error(lua, "it makes over %d changes, or one of over %d bytes", MAX_CHANGES,
                   MAX_CHANGE_BYTES);
    return desc;
}

static void push_proxy(lua_State *lua, const struct job_desc *desc, lua_CFunction get,
                       lua_CFunction set)
{
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, (void *)desc);
    luaL_setfuncs(lua, (const luaL_Reg[]){{"__index", get}, {"__newindex", set}, {0}}, 1);
    lua_setmetatable(lua, -2);
}

static int get_attribute(lua_State *lua)
{
    lua_pushstring(lua, desc_get(desc_of(lua), luaL_checkstring(lua, 2)));
    return 1;
}

static int set_attribute(lua_State *lua)
{
    desc_set(open_desc(lua), luaL_checkstring(lua, 2),
             lua_isnil(lua, 3) ? NULL : luaL_tolstring(lua, 3, NULL));
    return 0;
}

static const char *variable_in(ProtobufCBinaryData environment, const char *name,
                               const char *otherwise)
{
    if (!are_words(bytes_of(environment)))
        return otherwise;
    EACH_WORD (word, bytes_of(environment))
        if (starts_with(word, name) && word[strlen(name)] == '=')
            otherwise = word + strlen(name) + 1;
    return otherwise;
}

static int get_variable(lua_State *lua)
{
    const struct job_desc *desc = desc_of(lua);
    const char *name = luaL_checkstring(lua, 2);
    const char *value = variable_in(desc->call->environment, name, NULL);

    lua_pushstring(lua,
                   desc->verdict ? variable_in(desc->verdict->environment, name, value) : value);
    return 1;
}

static int set_variable(lua_State *lua)
{
    FilterVerdict *verdict = open_desc(lua)->verdict;
    const char *word =
        lua_pushfstring(lua, "%s=%s", luaL_checkstring(lua, 2), luaL_checkstring(lua, 3));
    struct text all = {0};

    text_add(&all, verdict->environment.len ? (void *)verdict->environment.data : "",
             verdict->environment.len);
    text_add(&all, word, strlen(word) + 1);
    free(verdict->environment.data);
    verdict->environment = lend_bytes(text_bytes(&all));
    return 0;
}

static int get(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 2);

    if (same(name, "attributes"))
        push_proxy(lua, desc_of(lua), get_attribute, set_attribute);
    else if (same(name, "environment"))
        push_proxy(lua, desc_of(lua), get_variable, set_variable);
    else
        push_field(lua, desc_of(lua), name);
    return 1;
}

static int set(lua_State *lua)
{
    set_field_from_lua(lua, open_desc(lua), luaL_checkstring(lua, 2));
    return 0;
}

void push_job_desc(lua_State *lua, struct job_desc *desc)
{
    push_proxy(lua, desc, get, set);
}

static const Value *value_of(const Object *queue, const char *name)
{
    for (size_t i = 0; i < queue->n_values; i++)
        if (same(queue->values[i]->name, name))
            return queue->values[i];
    return NULL;
}

static void push_partition(lua_State *lua, const Object *queue)
{
    static const struct {
        const char *field, *attribute;
        int64_t unit; /* 0 for text */
        lua_Integer otherwise;
    } fields[] = {
        {"max_time", "resources_max.walltime", 60, INFINITE},
        {"default_time", "resources_default.walltime", 60, NO_VAL},
        {"max_nodes", "resources_max.nodect", 1, INFINITE},
        {"min_nodes", "resources_min.nodect", 1, 0},
        {"def_mem_per_cpu", "default_chunk.pmem", MIB, 0},
        {"flag_default", "is_default", 1},
        {"total_cpus", "total_cpus", 1},
        {"priority_job_factor", "priority_factor", 1, 1},
        {"nodes", "nodes"},
        {"qos", "qos"},
        {"allow_accounts", "acl_accounts"},
        {"allow_groups", "acl_groups"},
        {"allow_qos", "acl_qos"},
    };
    const Value *priority = value_of(queue, "Priority");

    lua_newtable(lua);
    ARRAY_EACH (field, fields) {
        const Value *value = value_of(queue, field->attribute);

        if (field->unit)
            lua_pushinteger(lua, value ? value->number / field->unit : field->otherwise);
        else
            lua_pushstring(lua, value ? value->text : NULL);
        lua_setfield(lua, -2, field->field);
    }
    lua_pushinteger(lua,
                    value_of(queue, "enabled")->number + 2 * value_of(queue, "started")->number);
    lua_setfield(lua, -2, "state_up");
    lua_pushinteger(lua, 1 + (priority ? priority->number : 0));
    lua_setfield(lua, -2, "priority_tier");
    lua_pushstring(lua, queue->name);
    lua_setfield(lua, -2, "name");
}

void push_partitions(lua_State *lua, Object *const *queues, size_t count)
{
    lua_newtable(lua);
    for (size_t i = 0; i < count; i++) {
        push_partition(lua, queues[i]);
        lua_setfield(lua, -2, queues[i]->name);
    }
}
