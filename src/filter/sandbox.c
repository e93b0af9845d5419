#include "filter/sandbox.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/units.h"
#include "wire/filter_source.h"

enum {
    MAX_MESSAGE_BYTES = 900
};

struct sandbox {
    size_t bytes;
    struct text *message;
};

static struct sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;

    lua_getallocf(lua, &sandbox);
    return sandbox;
}

static void *reallocate(void *context, void *block, size_t before, size_t after)
{
    struct sandbox *sandbox = context;
    size_t others = sandbox->bytes - (block ? before : 0);

    if (after == 0) {
        free(block);
        sandbox->bytes = others;
        return NULL;
    }
    if (after > (size_t)(FILTER_MEMORY_MB * MIB) - others || !(block = realloc(block, after)))
        return NULL;
    sandbox->bytes = others + after;
    return block;
}

void sandbox_set_message(lua_State *lua, struct text *message)
{
    sandbox_of(lua)->message = message;
}

void sandbox_tell_user(lua_State *lua, const char *format, ...)
{
    struct text *message = sandbox_of(lua)->message;
    va_list arguments;

    va_start(arguments, format);

    char *line = format_string_v(format, arguments);

    va_end(arguments);
    for (char *end = line; (end = strpbrk(end, "\n\t"));)
        *end = ' ';
    if (message->size < MAX_MESSAGE_BYTES)
        text_printf(message, "%s%.*s", message->size ? "; " : "", MAX_MESSAGE_BYTES,
                    make_printable(trim(line)));
    free(line);
}

/* Slurm's functions take what string.format() does, which is their upvalue. */
static const char *formatted(lua_State *lua)
{
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    return lua_tostring(lua, -1);
}

static int log_for_user(lua_State *lua)
{
    sandbox_tell_user(lua, "%s", formatted(lua));
    return 0;
}

static int user_message(lua_State *lua)
{
    sandbox_tell_user(lua, "%s", luaL_checkstring(lua, 1));
    return 0;
}

static int log_for_admin(lua_State *lua)
{
    log_line("submit filter: %.500s", formatted(lua));
    return 0;
}

static int log_nothing(lua_State *lua)
{
    (void)lua;
    return 0;
}

static void add_slurm(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"log_user", log_for_user},
                                         {"user_msg", user_message},
                                         {"log_error", log_for_admin},
                                         {"log_info", log_for_admin},
                                         {"log", log_nothing},
                                         {"log_verbose", log_nothing},
                                         {"log_debug", log_nothing},
                                         {"log_debug2", log_nothing},
                                         {"log_debug3", log_nothing},
                                         {"log_debug4", log_nothing},
                                         {0}};
    static const struct {
        const char *name;
        lua_Integer value;
    } constants[] = {
        {"SUCCESS", 0},
        {"ERROR", -1},
        {"FAILURE", -1},
        {"ESLURM_INVALID_PARTITION_NAME", 2000},
        {"ESLURM_ACCESS_DENIED", 2002},
        {"ESLURM_JOB_MISSING_SIZE_SPECIFICATION", 2008},
        {"ESLURM_INVALID_NODE_COUNT", 2006},
        {"ESLURM_INVALID_ACCOUNT", 2045},
        {"ESLURM_INVALID_LICENSES", 2048},
        {"ESLURM_ACCOUNTING_POLICY", 2050},
        {"ESLURM_INVALID_TIME_LIMIT", 2051},
        {"ESLURM_INVALID_QOS", 2066},
        {"ESLURM_INVALID_GRES", 2072},
        {"ESLURM_MISSING_TIME_LIMIT", 8000},
        {"NO_VAL", NO_VAL},
        {"NO_VAL16", NO_VAL16},
        {"NO_VAL8", 0xfe},
        {"INFINITE", INFINITE},
        {"NICE_OFFSET", NICE_OFFSET},
        {"JOB_SHARED_NONE", 0},
        {"JOB_SHARED_OK", 1},
        {"JOB_SHARED_USER", 2},
        {"JOB_SHARED_MCS", 3},
        {"MAIL_JOB_BEGIN", 1},
        {"MAIL_JOB_END", 2},
        {"MAIL_JOB_FAIL", 4},
    };

    lua_newtable(lua);
    lua_getglobal(lua, "string");
    lua_getfield(lua, -1, "format");
    lua_remove(lua, -2);
    luaL_setfuncs(lua, functions, 1);
    ARRAY_EACH (constant, constants) {
        lua_pushinteger(lua, constant->value);
        lua_setfield(lua, -2, constant->name);
    }
    lua_pushnumber(lua, NO_VAL64);
    lua_setfield(lua, -2, "NO_VAL64");
    lua_pushnumber(lua, NO_VAL64);
    lua_setfield(lua, -2, "INFINITE64");
    lua_pushnumber(lua, MEM_PER_CPU);
    lua_setfield(lua, -2, "MEM_PER_CPU");
    lua_setglobal(lua, "slurm");
}

/* What could reach outside goes. Then come those of Lua 5.1's names that old filters use. */
static const char prelude[] =
    "local function denied(name) return function() error(name .. ' is not for filters, which have "
    "no files and no programs', 2) end end\n"
    "local function closed(library, open) return setmetatable(open, {__index = function(_, name) "
    "return denied(library .. '.' .. name) end}) end\n"
    "os = closed('os', {time = os.time, date = os.date, clock = os.clock, difftime = "
    "os.difftime})\n"
    "io = closed('io', {})\n"
    "dofile, loadfile, require, load = denied('dofile'), denied('loadfile'), denied('require'), "
    "denied('load')\n"
    "print = function() end\n"
    "unpack, string.gfind, math.mod = table.unpack, string.gmatch, math.fmod\n"
    "table.getn = function(list) return #list end\n"
    "math.pow = function(a, b) return a ^ b end\n"
    "slurm.jobs, slurm.reservations = {}, {}\n";

lua_State *sandbox_new(void)
{
    static const luaL_Reg libraries[] = {{"_G", luaopen_base},     {"string", luaopen_string},
                                         {"table", luaopen_table}, {"math", luaopen_math},
                                         {"utf8", luaopen_utf8},   {"os", luaopen_os}};
    lua_State *lua = must(lua_newstate(reallocate, NEW(struct sandbox)));

    ARRAY_EACH (library, libraries)
        luaL_requiref(lua, library->name, library->func, true);
    add_slurm(lua);
    luaL_loadbuffer(lua, prelude, sizeof prelude - 1, "=sandbox");
    lua_call(lua, 0, 0);
    lua_settop(lua, 0);
    return lua;
}

void sandbox_free(lua_State *lua)
{
    struct sandbox *sandbox = sandbox_of(lua);

    lua_close(lua);
    free(sandbox);
}
