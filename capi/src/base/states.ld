/* Inlined calls find the table of granules at a fixed distance from the states, which spares them a load. */
SECTIONS {
    .probes : { *(.probes) }
    .granules (NOLOAD) : { *(.bss.granules) }
    ASSERT(ADDR(.granules) == ADDR(.probes) + SIZEOF(.probes), "the table of granules must follow the states")
} INSERT BEFORE .bss;
