/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SNUCL_CONTROL_H
#define SNUCL_CONTROL_H

int snucl_control_init(void);
void snucl_control_exit(void);

#endif
