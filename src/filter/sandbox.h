/* sandbox.h - a Lua state with bounded memory, and no way to files, programs or the network. */
#pragma once

#include <lua.h>

/* It has the table `slurm`, with Slurm's constants and log functions. */
lua_State *sandbox_new(void);

/* Where slurm.log_user() adds its lines, from now on. */
struct text;
void sandbox_set_message(lua_State *lua, struct text *message);
__attribute__((format(printf, 2, 3))) void sandbox_tell_user(lua_State *lua, const char *format,
                                                             ...);

void sandbox_free(lua_State *lua);

#define NO_VAL16 0xfffe
#define NO_VAL 0xfffffffe
#define INFINITE 0xffffffff
#define NO_VAL64 0x1p64
#define MEM_PER_CPU 0x1p63
#define NICE_OFFSET 0x80000000
