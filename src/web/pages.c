#include "web/pages.h"

#include "base/alloc.h"

/* The Makefile links them in as one run of strings: each file's name, and then its content. */
extern const char pages_start[] __asm__("_binary_pages_start");
extern const char pages_end[] __asm__("_binary_pages_end");

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};

    ARRAY_EACH (type, types)
        if (strstr(name, (*type)[0]) && same(strrchr(name, '.'), (*type)[0]))
            return (*type)[1];
    return "application/json";
}

bool serve_page(struct call *call, const char *path)
{
    const char *wanted = same(path, "/")                      ? "index.html"
                         : same(path, "/api/v1/openapi.json") ? "openapi.json"
                                                              : path + (*path == '/');

    for (const char *name = pages_start; (uintptr_t)name < (uintptr_t)pages_end;) {
        const char *content = name + strlen(name) + 1;

        if (same(name, wanted)) {
            call->status = MHD_HTTP_OK;
            call->type = type_of(name);
            text_printf(&call->content, "%s", content);
            return true;
        }
        name = content + strlen(content) + 1;
    }
    return false;
}
