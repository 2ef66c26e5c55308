#ifndef FARSIDE_CALL_NAME_H
#define FARSIDE_CALL_NAME_H

/* One of a binding's own calls, at one site. Its memory is never freed. */
struct call_name {
    const char *text;
    const char *stack; /* a line for each frame: the function, the file and the line's number, with tabs between */
};

#endif
