"""Which paths are special, by name. Letter case is ignored, as many file systems ignore it."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePath


@dataclass(frozen=True)
class PathKind:
    """Each field is a list of shell patterns, separated by white space."""

    anywhere: str  # a folder with everything in it, or a file
    files: str = ""
    except_files: str = ""

    def matches(self, path: PurePath) -> bool:
        # Windows drops trailing dots and spaces, and reads what follows a colon as a stream of the file.
        parts = [part.casefold().partition(":")[0].rstrip(". ") for part in path.parts]
        text = f"/{'/'.join(parts)}/"
        if any(f"/{name}/" in text for name in self.anywhere.split()):
            return True
        return bool(parts) and _named(parts[-1], self.files) and not _named(parts[-1], self.except_files)


def _named(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


GIT_DATA = PathKind(anywhere=".git")

SECRETS = PathKind(
    anywhere=".ssh .gnupg .aws .azure .kube .config/gcloud .config/gh .docker/config.json .git/config",
    files="""
        .env .env.* .env-* *.env .envrc .dev.vars
        *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx id_rsa* id_dsa* id_ecdsa* id_ed25519*
        .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .vault-token kubeconfig
        credentials credentials.json credentials.toml client_secret*.json service[-_]account*.json
        secrets.json secrets.toml secrets.yaml secrets.yml *.tfvars *.tfstate *.tfstate.backup
    """,
    except_files="*.example *.sample *.template *.dist *.pub",
)

# What editors, CI, hooks and build tools load and run without anyone typing its name.
SELF_RUNNING = PathKind(
    anywhere="""
        .vscode .idea .zed .devcontainer .tollbridge .github/workflows .github/actions .circleci .buildkite
        .husky .githooks .cargo node_modules .venv site-packages
    """,
    files="""
        .env* .gitlab-ci.yml .travis.yml azure-pipelines.yml bitbucket-pipelines.yml jenkinsfile
        .pre-commit-config.yaml lefthook.yml .gitattributes .gitmodules .gitconfig *.code-workspace .mcp.json
        .bashrc .bash_profile .profile .zshrc .zshenv .zprofile
        package.json .yarnrc* .pnpmfile.cjs tsconfig*.json *.config.js *.config.[cm]js *.config.ts
        *.config.[cm]ts .eslintrc* .prettierrc* .babelrc* .mocharc* .stylelintrc* biome.json
        pyproject.toml setup.py setup.cfg tox.ini noxfile.py pytest.ini conftest.py mypy.ini .mypy.ini
        ruff.toml .ruff.toml .flake8 .pylintrc sitecustomize.py usercustomize.py *.pth
        makefile gnumakefile justfile cmakelists.txt cargo.toml build.rs build.gradle* pom.xml
    """,
)
