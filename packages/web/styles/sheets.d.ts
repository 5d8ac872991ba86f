/** The bundler gathers imported styles into one sheet. */
declare module "*.css";
