# From the top of the repository: docker compose -f deploy/compose.yaml up
services:
  skillwell:
    build: ..
    image: skillwell
    ports:
      - "127.0.0.1:8080:8080"
    volumes:
      # The whole repository, so that its .gitignore files and its git index count.
      - ..:/repo:ro
    environment:
      SKILLWELL_ROOT: /repo/skills
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
