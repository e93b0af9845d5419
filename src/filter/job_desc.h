/* job_desc.h - a request's settings, under the names and in the units of Slurm's job_submit.lua. */
#pragma once

#include <lua.h>

#include "wire/wire.h"

struct job_desc {
    const FilterCall *call;
    Setting *const *settings;
    size_t count;
    FilterVerdict *verdict; /* that takes the changes; NULL for the job that is being altered */
};

/* Pushes it as a table. It must last for as long as the Lua state runs anything that can reach it,
 * and may be given other contents meanwhile. */
void push_job_desc(lua_State *lua, struct job_desc *desc);

/* The value as it stands now, or NULL. */
const char *desc_get(const struct job_desc *desc, const char *attribute);

/* NULL unsets it. */
void desc_set(const struct job_desc *desc, const char *attribute, const char *value);

/* job_desc_fields.c: these push or take the value on top of the stack. */
void push_field(lua_State *lua, const struct job_desc *desc, const char *name);
void set_field_from_lua(lua_State *lua, const struct job_desc *desc, const char *name);

/* Pushes Slurm's part_list. */
void push_partitions(lua_State *lua, Object *const *queues, size_t count);
