/* trial_job.h - what would become of a job that is not submitted. */
#pragma once

#include "head/page.h"

struct outcome try_job(struct page *page);
