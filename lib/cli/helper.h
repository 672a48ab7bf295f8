/* SPDX-License-Identifier: MIT */
/*
 * `snuclrun --helper NODE` is one node of a private cluster, started by ssh or srun. Under srun
 * NODE is "-" and Slurm's name for it counts. It talks in lines on standard input and output:
 *
 *	-> HELPER_MARK VERSION KEY [NETWORK]	the key in hexadecimal, never among arguments
 *	<- HELPER_MARK NODE PLACE PORT HOST CALLER ADDRESS
 *	-> snucl.conf's [cluster], then HELPER_END
 *
 * PLACE is SLURM_NODEID, HOST the host name, and CALLER and ADDRESS the two ends of the ssh
 * connection; each is "-" if unknown. With a NETWORK, ADDRESS is the helper's there. srun gives
 * all helpers the same input, and merges their output. The end of the input ends the node.
 */
#ifndef SNUCL_CLI_HELPER_H
#define SNUCL_CLI_HELPER_H

#define HELPER_OPTION "--helper"
#define HELPER_MARK "snuclrun-helper"
#define HELPER_END "#end"

/* Returns the exit status. */
int helper_run(const char *node);

#endif
