/* Inlined calls find the tables at a fixed distance from the states, which spares them a load. */
SECTIONS {
    .probes : { *(.probes) }
    .tables (NOLOAD) : { *(.bss.tables) }
    ASSERT(ADDR(.tables) == ADDR(.probes) + SIZEOF(.probes), "the tables must follow the states")
} INSERT BEFORE .bss;
